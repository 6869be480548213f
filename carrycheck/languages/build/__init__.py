"""Makefiles, Dockerfiles and shell scripts."""

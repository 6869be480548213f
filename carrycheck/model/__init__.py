"""Frozen values that every layer shares. Nothing here needs a repository."""

"""Bounds on input, well above what real forks hold. Past one, a file is refused or named as not checked."""

FILE_BYTES = 16 * 1024 * 1024
LINE_BYTES = 1024 * 1024
YAML_DEPTH = 120
YAML_ALIAS_NODES = 1_000_000
GO_DEPTH = 250
# Each word of these costs far more than its bytes. But installers hold megabytes of manifests in here-documents.
BUILD_FILE_BYTES = 1024 * 1024  # Makefiles and Dockerfiles.
SHELL_BYTES = 8 * 1024 * 1024
SHELL_NODES = 500_000
# CPU time for the syntax tree of one file. Sound code takes a tenth of it on a slow machine.
PARSE_SECONDS = 1.0
PARSE_SECONDS_A_MEGABYTE = 10.0

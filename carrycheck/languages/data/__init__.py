"""YAML, JSON, TOML and dependency lists."""

"""The structure of any file. Only a merge asks, so a grammar is imported when a file first needs it."""

from __future__ import annotations

from importlib import import_module
from typing import cast

from carrycheck.languages.registry import language_of
from carrycheck.languages.structure import TEXT, Structure
from carrycheck.languages.text import structure as lines

# By the name of a language: its folder, and the name of its structure there.
_PARSED = {
    "go": ("go", "GO"),
    "gomod": ("go", "GOMOD"),
    "python": ("python", "PYTHON"),
    "typescript": ("typescript", "TYPESCRIPT"),
    "yaml": ("data", "YAML"),
    "package.json": ("data", "YAML"),
    "toml": ("data", "TOML"),
}


def structure_of(path: str) -> Structure:
    name = language_of(path).name
    if name in _PARSED:
        folder, constant = _PARSED[name]
        return cast(Structure, getattr(import_module(f"carrycheck.languages.{folder}.structure"), constant))
    return lines.REQUIREMENTS if name == "requirements" else lines.BY_DIALECT.get(name, TEXT)

"""Paths within a tree, whose root is the empty path."""

import re
from collections.abc import Container, Iterable, Iterator
from posixpath import dirname, join, normpath, splitext

PACKAGE = re.compile(r"/(?:index|__init__)\.\w+$")


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, the nearest first and the root, "", last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def resolved(folder: str, relative: str) -> str:
    path = normpath(join(folder, relative))
    return "" if path == "." else path


def module_of(path: str) -> str:
    """A file of Python or TypeScript as an import spells it."""
    return dirname(path) if PACKAGE.search(path) else splitext(path)[0]


def last_word(module: str) -> str:
    """The one that whatever imports or names the file must have."""
    return "".join(re.findall(r"\w+", module_of(module))[-1:])


def is_under(path: str, folder: str) -> bool:
    """Or it is that folder."""
    return not folder or path == folder or path.startswith(f"{folder}/")


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(not folder or path.startswith(f"{folder}/") for folder in folders)


def outermost(folders: Iterable[str]) -> list[str]:
    found: list[str] = []
    for folder in sorted(folders):
        if not is_within(folder, found):
            found.append(folder)
    return found


def deleted_folder(path: str, remaining: Container[str]) -> str:
    """The outermost one above a path, or ""."""
    return min((folder for folder in ancestors(path) if folder not in remaining), key=len, default="")


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(path.rpartition("/")[0], []).append(path)
    return found

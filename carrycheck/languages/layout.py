"""Folders and files that are named after a version: the records of releases, and OLM bundles."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from carrycheck.conventions import versions

_RELEASE = re.compile(r"(?<![^/])v?(\d+(?:\.\d+)+)(-[\w.]+)?(?=/)")
# Three numbers, since two mostly name the version of something else, as in `crds-k8s-1.21.yaml`.
_RELEASE_FILE = re.compile(r"(?<![^/_-])v?(\d+\.\d+\.\d+)(-(?:rc|alpha|beta)[.\d]*?)?(?=\.(?:ya?ml|json)$)")


def is_in_release_folder(path: str) -> bool:
    return _RELEASE.search(path) is not None


def is_release_file(path: str) -> bool:
    return _RELEASE_FILE.search(path) is not None


def without_old_release_files(paths: Iterable[str]) -> list[str]:
    """Of a row of manifests such as `install-1.2.0.yaml` only the newest stays."""
    return _newest({path: _place(_RELEASE_FILE.search(path)) for path in paths})


def without_old_releases(paths: Iterable[str]) -> list[str]:
    """Of a row of release folders only the newest stays. The others are frozen, and speak of the trees of their day."""
    return _newest({path: _place_of_folder(path.rpartition("/")[0]) for path in paths})


def _newest(places: dict[str, tuple[str, str] | None]) -> list[str]:
    newest: dict[str, str] = {}
    for row, version in filter(None, places.values()):
        newest[row] = max(version, newest.get(row, version), key=versions.key)
    return [
        path
        for path, place in places.items()
        if place is None or versions.key(newest[place[0]]) == versions.key(place[1])
    ]


@lru_cache(maxsize=4096)  # Files share their folders.
def _place_of_folder(folder: str) -> tuple[str, str] | None:
    return _place(_RELEASE.search(f"{folder}/"))


def _place(version: re.Match[str] | None) -> tuple[str, str] | None:
    """What the row has in common, and the version."""
    return (version.string[: version.start()], version[0]) if version else None

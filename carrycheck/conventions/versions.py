"""The order of versions as Go, images and tags spell them, and where a text holds one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.version import Version

_TIME = re.compile(r"\b\d{4}[-_]\d\d[-_]\d\d[T _]\d\d:?\d\d:?\d\d")
# A time, a digest, a dotted number with any pre-release tail, a `v3` or a numbered tag. A bare number is a quantity.
_IN_TEXT = re.compile(
    rf"{_TIME.pattern}"
    r"|(?:@?sha256:)?\b[0-9a-f]{40,64}\b"
    r"|v?\d+(?:\.\d+)+(?:[-.+]?(?:alpha|beta|rc|pre|dev)\d*\b|[-.+](?:incompatible|[0-9a-f]*\d[0-9a-f]*)\b)*"
    r"|(?<![a-zA-Z])v\d+\b|(?<=[a-z][:-])\d+\b"
)
_IMAGE_TAG = re.compile(r"(?<=\w)(/[\w.-]{1,128}):\w[\w.-]{0,127}$")
# `0.5` alone may be a quantity.
_NAMES_VERSION = re.compile(r"(?i)\d\.\d+\.\d|\bv\d|version|\w(?::|==)\d+\.\d")
_STAMP = re.compile(rf"(?i)(?:creat|generat|updat|modif|buil[dt])[\w-]*\W{{1,6}}{_TIME.pattern}")
_NO_QUOTES = str.maketrans("", "", "\"' \t")
_DIGIT = re.compile(r"\d")
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+")
_PARTS = re.compile(
    r"(?ai)(?:go|v)?(?P<release>\d{1,20}(?:\.\d{1,20})*)"
    r"(?P<early>[-.]?(?:alpha|beta|rc|preview|pre|dev|ea|a(?=\d+$)|b(?=\d+$))(?![a-z])(?:[-.]?\d{1,20})?)?"
    r"(?:[-.](?:0\.)?(?P<stamp>\d{14})-[0-9a-f]{12})?"
    r"(?:[-+._](?P<suffix>[\w.+-]{1,128}))?"
)
_UNRELEASED = re.compile(r"(?i)snapshot|nightly|next|canary")
_RELEASE_TAG = re.compile(r"(?<![\d.])(\d+\.\d+(?:\.\d+)?)(-?(?:rc|alpha|beta)[.-]?\d*)?$")
_SERIES = re.compile(r"([A-Za-z_-]*)\d+\.\d+(?:\.\d+|\.x)?(?:-[\w.]+)?")


@lru_cache(maxsize=4096)
def parse(text: str) -> Version | None:
    """None if the text is no version.

    A candidate (`-rc.1`, `-ea.2`) comes before its release, and a vendor's suffix (`-acme.2`) after it. A Go
    pseudo-version comes just before the release that it names, or just after the candidate, and by its time.
    """
    from packaging.version import Version

    if not (parts := _PARTS.fullmatch(text)):
        return None
    early, suffix = re.sub(r"(?i)ea", "a", parts["early"] or ""), (parts["suffix"] or "").removesuffix("incompatible")
    if parts["stamp"]:
        early = f"{early}.post{parts['stamp']}" if early and "dev" not in early.lower() else f".dev{parts['stamp']}"
    elif not early and _UNRELEASED.match(suffix):
        early = ".dev"
    words = ".".join(re.findall(r"[A-Za-z]+|\d+", suffix))
    return Version(parts["release"] + early + (f"+{words}" if words else ""))


def key(text: str) -> Version:
    """`parse`, with what is no version before all else."""
    from packaging.version import Version

    return parse(text) or Version("0.dev0")


def compare(one: str, other: str) -> int | None:
    """Below 0 if `one` is older, above if it is newer, and None if either is no version.

    `1.25` equals `1.25.3`, since it may mean it. Suffixes of different vendors, and hashes, have no order.
    """
    first, second = parse(one), parse(other)
    if first is None or second is None:
        return None
    short, long = sorted((first, second), key=lambda version: len(version.release))
    is_line = len(short.release) < len(long.release) and short.public == short.base_version
    if is_line and long.release[: len(short.release)] == short.release:
        return 0
    makers = {re.sub(r"\d+", "", version.local or "") for version in (first, second)}
    if first.public == second.public and len(makers) > 1:
        return 0
    return (first > second) - (first < second)


def is_older(one: str, other: str) -> bool:
    return (compare(one, other) or 0) < 0


def is_downgrade(old: str, new: str) -> bool:
    """For any two texts: whether the first version that differs is lower in `new`."""
    orders = map(compare, _found_in(new), _found_in(old))
    return next(filter(None, orders), 0) < 0


def is_at_least(text: str, wanted: str) -> bool:
    """The two differ in versions, tags and digests alone, and `text` is no older."""
    return without_versions(text) == without_versions(wanted) and not is_downgrade(wanted, text)


def raised_most(old: str, one: str, other: str) -> str:
    """Of two texts that each raise versions of the old one, and change no more: the one that is nowhere lower."""
    if len({_IN_TEXT.sub("", each).translate(_NO_QUOTES) for each in (old, one, other)}) > 1:
        return ""
    was, first, second = (_found_in(each) for each in (old, one, other))
    if not (len(was) == len(first) == len(second) and (_NAMES_VERSION.search(old) or is_stamp(old))):
        return ""
    if any((version := parse(each)) and version.local for each in (*first, *second) if each not in was):
        return ""  # A build of a side's own.
    rises = [compare(new, then) for now in (first, second) for new, then in zip(now, was, strict=True)]
    orders = set(map(compare, first, second)) - {0}
    if None in (*rises, *orders) or -1 in rises or len(orders) != 1:
        return ""
    return one if orders == {1} else other


def is_stamp(text: str) -> bool:
    """A tool has noted when it ran."""
    return bool(_STAMP.search(text))


def variant_of(text: str) -> set[str]:
    """The words after the version in an image's tag, such as `fips` or `ubi`. A commit's id is none."""
    tag = _IMAGE_TAG.search(text)
    parts = _PARTS.fullmatch(tag[0].rpartition(":")[2]) if tag else None
    return set(re.findall(r"[a-z]{2,}", re.sub(r"g?[0-9a-f]{7,}", "", parts["suffix"] or ""))) if parts else set()


def _found_in(text: str) -> list[str]:
    """Digests have no order, and a time is one number."""
    found = (each for each in _IN_TEXT.findall(text) if len(each) < 40 or "." in each)
    return [re.sub(r"\D", "", each) if _TIME.fullmatch(each) else each for each in found]


@lru_cache(maxsize=50_000)
def without_versions(text: str) -> str:
    """What two texts share if only a version, tag or digest differs."""
    if ":" in text:
        text = _IMAGE_TAG.sub(r"\1:", text)
    if not _DIGIT.search(text):  # Most texts have none, and this is far quicker to learn.
        return text
    return _IN_TEXT.sub(lambda found: found[0] if _ADDRESS.fullmatch(found[0]) else "", text)


def release_named(tag: str) -> tuple[str, bool] | None:
    """The numbers that a tag ends in, as "1.6.2", and whether it is final and no candidate."""
    found = _RELEASE_TAG.search(tag)
    return (found[1], not found[2]) if found else None


def series_of(name: str) -> str | None:
    """What the branches or tags of one row share: "product-" for `product-1.4` and `product-1.5.x`."""
    found = _SERIES.fullmatch(name)
    return found[1] if found else None

"""The words that a name or a path is made of."""

import re
from functools import lru_cache

# Of several words. Unrelated code shares a plain word by chance, and such a name hardly.
is_compound = re.compile(r"[^_]_+[^_]|[a-z][A-Z]").search
_NO_NUMBER = re.compile(r"\b(?!v?\d)\w+")


@lru_cache(maxsize=50_000)
def name_words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Za-z][a-z0-9]{2,}", name))


def closeness(path: str, other: str) -> int:
    return len(name_words(path) & name_words(other)) - len(name_words(path) ^ name_words(other))


def is_taken_back(old: str, edited: str, later: str) -> bool:
    """The later text has the words that the edit replaced, and none that it brought. Its numbers may have gone on."""
    before, between, after = (set(_NO_NUMBER.findall(each)) for each in (old, edited, later))
    replaced, brought = before - between, between - before
    return bool(replaced and brought) and replaced <= after and after.isdisjoint(brought)

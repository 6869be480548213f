"""Numbers, lists and quoted code in a sentence."""

import re
from collections.abc import Iterable


def plural(number: int, noun: str) -> str:
    return noun if number == 1 else re.sub(r"(?<=r)y$", "ie", re.sub(r"(?<=ch)$", "e", noun)) + "s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {plural(number, noun)}"


def listed(words: Iterable[str], most: int) -> str:
    """`a, b and c`, or past `most` of them `a, b and 5 more`. Each is named once."""
    names = list(dict.fromkeys(words))
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def open_brackets(code: str) -> int:
    """How many more round and square brackets it opens than it closes, outside strings and comments."""
    bare = re.sub(r""""[^"\n]*"|'[^'\n]*'|(?://|#).*""", "", code)
    return sum(map(bare.count, "([")) - sum(map(bare.count, ")]"))

"""What can be read of a file that still has conflict markers."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from carrycheck.files import decode

# git writes longer ones where a renamed file met another, and where `conflict-marker-size` asks.
_MARKER = re.compile(rb"(?:<{7,}|\|{7,}|>{7,})(?= |\r?$)|={7,}(?=\r?$)")


@dataclass(frozen=True)
class Conflicts:
    regions: tuple[range, ...]  # Lines, with the markers.
    undecided: Counter[str]  # The text of those lines, stripped.
    readable: bytes  # The file with the first side of each conflict. Every line keeps its number.


def read(data: bytes) -> Conflicts:
    lines, regions, start, is_first_side = data.split(b"\n"), [], 0, True
    kept, size = list(lines), 0
    for number, line in enumerate(lines, 1):
        marker = found[0] if (found := _MARKER.match(line)) else b""
        if marker[:1] == b"<" and not start:
            start, is_first_side, size = number, True, len(marker)
        elif marker and start:
            is_first_side = False
        if start and (marker or not is_first_side):
            kept[number - 1] = b""
        if marker == b">" * size and start:
            regions.append(range(start, number + 1))
            start = 0
    undecided = Counter(decode(lines[number - 1]).strip() for region in regions for number in region)
    return Conflicts(tuple(regions), undecided, b"\n".join(kept))

"""Short names for facts, by which a waiver says what it accepts."""

from __future__ import annotations

import hashlib


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:10]

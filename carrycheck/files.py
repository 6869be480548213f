"""Files outside any repository's trees, and the text of any file."""

import os
from pathlib import Path

from carrycheck import limits
from carrycheck.errors import ParseError, Unreadable


def read(file: str | Path, limit: int | None = limits.FILE_BYTES) -> bytes:
    """Raises `Unreadable`."""
    try:
        with open(file, "rb") as stream:
            data = stream.read(limit and limit + 1)
    except OSError as error:
        raise Unreadable(str(file), (error.strerror or "it cannot be read").lower()) from error
    if limit and len(data) > limit:
        raise Unreadable(str(file), f"it is larger than the limit of {limit:,} bytes")
    return data


def replace(file: Path, data: bytes) -> None:
    """Whole or not at all. Raises `OSError`."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def decode(data: bytes) -> str:
    """With `\\n` line ends. Bytes that are not UTF-8 become escapes, so lines that differ in them still differ."""
    return data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def text(data: bytes) -> str:
    """`decode` for a file that must be text. Raises `ParseError`."""
    if is_binary(data):
        raise ParseError("it is binary or UTF-16; save it as UTF-8")
    return decode(data)


def is_binary(data: bytes) -> bool:
    """git's own test, a NUL in the first 8,000 bytes. It holds for UTF-16 too."""
    return b"\0" in data[:8000]

"""Files outside any repository's trees, and the text of any file."""

import os
import shutil
import signal
import stat
from codecs import BOM_UTF8
from collections.abc import Container, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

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


def under(folder: str | Path, skipped: Container[str] = ()) -> Iterator[Path]:
    """The files at any depth, in order, but for those in `.git` and in folders of the skipped names."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != ".git" and name not in skipped)
        yield from (file for name in sorted(names) if os.path.isfile(file := Path(parent, name)))


class Content(NamedTuple):
    data: bytes
    is_executable: bool | None = None  # None leaves it as it is.
    is_link: bool = False  # `data` is its target.


def replace(file: Path, data: bytes) -> None:
    """Whole or not at all, with the mode that it had. Raises `OSError`."""
    replace_all({file: Content(data)}, make_folders=False)


def replace_all(changes: Mapping[Path, Content | None], make_folders: bool = True) -> None:
    """All or none, and each with the mode that it had. None deletes a file. Raises `OSError`.

    Every draft is on the disk before the first file is touched, so even a kill leaves each file whole.
    """
    beside = {
        file: [file.with_name(f".carrycheck-{os.getpid()}-{number}.{end}") for end in ("new", "old")]
        for number, file in enumerate(changes)
    }
    with uninterrupted(), ExitStack() as cleanup, ExitStack() as undo:
        for file, content in changes.items():
            draft, backup = beside[file]
            for folder in reversed([each for each in file.parents if make_folders and content and not each.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            for each in (draft, backup):
                undo.callback(each.unlink, missing_ok=True)
                cleanup.callback(each.unlink, missing_ok=True)
            if content:
                _write_draft(draft, content, file)
            if len(changes) > 1 and os.path.lexists(file):
                shutil.copy2(file, backup, follow_symlinks=False)
        for file, content in changes.items():
            draft, backup = beside[file]
            draft.replace(file) if content else file.unlink(missing_ok=True)
            undo.callback(partial(backup.replace, file) if os.path.lexists(backup) else partial(file.unlink, True))
        undo.pop_all()


def _write_draft(draft: Path, content: Content, like: Path) -> None:
    if content.is_link:
        draft.symlink_to(os.fsdecode(content.data))
        return
    known = stat.S_IMODE(like.stat().st_mode) if like.is_file() and not like.is_symlink() else None
    with open(draft, "xb", opener=partial(os.open, mode=0o666 if known is None else 0o600)) as stream:
        stream.write(content.data)
        stream.flush()
        os.fsync(stream.fileno())
    mode = stat.S_IMODE(draft.stat().st_mode) if known is None else known
    if content.is_executable is not None and content.is_executable != bool(mode & stat.S_IXUSR):
        mode = mode | (mode & 0o444) >> 2 if content.is_executable else mode & ~0o111
    draft.chmod(mode)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and a cancelled job wait for the block, also in the programs that it starts. Windows cannot do that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def decode(data: bytes) -> str:
    """With `\\n` line ends. Bytes that are not UTF-8 become escapes, so lines that differ in them still differ."""
    return with_plain_line_ends(data.removeprefix(BOM_UTF8).decode("utf-8", "backslashreplace"))


def with_plain_line_ends(text: str) -> str:
    # To look for one character is fifty times quicker than to look for two.
    return text.replace("\r\n", "\n") if "\r" in text else text


def text(data: bytes) -> str:
    """`decode` for a file that must be text. Raises `ParseError`."""
    if is_binary(data):
        raise ParseError("it is binary or UTF-16; save it as UTF-8")
    return decode(data)


def is_binary(data: bytes) -> bool:
    """git's own test, a NUL in the first 8,000 bytes. It holds for UTF-16 too."""
    return b"\0" in data[:8000]

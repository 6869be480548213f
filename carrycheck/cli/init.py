"""`carrycheck init`: writes a first carries.yaml."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carrycheck import files
from carrycheck.cli.flags import Head, Repo, Upstream
from carrycheck.cli.output import say, write
from carrycheck.errors import CarrycheckError
from carrycheck.prose import listed

if TYPE_CHECKING:
    from carrycheck.config.editing import Document


def command(
    repo: Repo = Path("."),
    head: Head = None,
    upstream: Upstream = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, or with - to stdout. By default carries.yaml.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Declare at most this many carries.")] = 40,
    force: Annotated[
        bool, typer.Option("--force", help="Draft anew in a file that exists. Waivers and edited entries stay.")
    ] = False,
) -> None:
    """Write a carries.yaml that pins the fork's most valuable carries."""
    from carrycheck import starter
    from carrycheck.starter.entries import merge

    file = None if output == Path("-") else output or _usual_file(repo)
    if file and not force and (file.is_symlink() or file.is_file()):
        raise CarrycheckError(f"{file} exists. Add to it with --force, or write elsewhere with --output.")
    if file and file.is_symlink() and not output:
        raise CarrycheckError(f"{file} is a link, which is never followed. Remove it first.")
    document = _existing(file) if file and file.is_file() else None
    draft = starter.draft(repo, head=head, upstream=upstream, limit=limit, parallel=True)
    merged = merge(document, draft.entries) if document else None
    write(document.data if document else draft.text, file)
    if draft.not_checked:
        say(f"Files that could not be read, and so are left out: {draft.not_checked}. `carrycheck list` names them.")
    if merged and merged.dropped:
        say(f"Removed as no longer in the draft, and never edited: {listed(merged.dropped, 20)}.")
    if file:
        counts = f"added: {merged.added}, and yours kept: {merged.kept}" if merged else f"declared: {draft.carries}"
        say(f"Wrote {file}. Carries {counts}. Read them, and say in each `why` what would break.")


def _existing(file: Path) -> "Document | None":
    """None for a file that has none of the sections, and so nothing to keep."""
    from carrycheck.config.carries import CONFIG
    from carrycheck.config.editing import Document

    data = files.read(file)
    sections = "|".join(CONFIG.keys.keys() - {"version"})
    has_sections = re.search(rf"\b(?:{sections})\b".encode(), data.replace(b"\0", b""))
    return Document(str(file), data) if has_sections else None


def _usual_file(repo: Path) -> Path:
    from carrycheck.config import file_in
    from carrycheck.git.repository import Repository

    with Repository(repo) as repository:
        root = repository.work_tree
    if root is None:
        raise CarrycheckError(f"{repo} has no working tree. Say where to write with --output.")
    return file_in(root)

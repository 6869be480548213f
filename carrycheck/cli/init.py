"""`carrycheck init`: writes a first carries.yaml."""

from pathlib import Path
from typing import Annotated

import typer

from carrycheck import files
from carrycheck.cli.flags import Head, Repo, Upstream
from carrycheck.cli.output import say, write
from carrycheck.errors import CarrycheckError
from carrycheck.prose import listed


def command(
    repo: Repo = Path("."),
    head: Head = None,
    upstream: Upstream = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, or with - to stdout. By default carries.yaml.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Write at most this many entries.")] = 100,
    force: Annotated[
        bool, typer.Option("--force", help="Draft anew in a file that exists. Waivers and edited entries stay.")
    ] = False,
) -> None:
    """Write a carries.yaml that pins the fork's most valuable carries."""
    from carrycheck import starter
    from carrycheck.config.editing import Document
    from carrycheck.starter.entries import merge

    file = None if output == Path("-") else output or _usual_file(repo)
    if file and not force and (file.is_symlink() or file.is_file()):
        raise CarrycheckError(f"{file} exists. Add to it with --force, or write elsewhere with --output.")
    if file and file.is_symlink() and not output:
        raise CarrycheckError(f"{file} is a link, which is never followed. Remove it first.")
    data = files.read(file) if file and file.is_file() else b""
    document = Document(str(file), data) if data.strip() else None
    draft = starter.draft(repo, head=head, upstream=upstream, limit=limit)
    merged = merge(document, draft.entries) if document else None
    write(document.data if document else draft.text, file)
    if draft.not_checked:
        say(f"Files that could not be read, and so are left out: {draft.not_checked}. `carrycheck list` names them.")
    if merged and merged.dropped:
        say(f"Removed as no longer in the draft, and never edited: {listed(merged.dropped, 20)}.")
    if file:
        counts = f"added: {merged.added}, and yours kept: {merged.kept}" if merged else f"declared: {draft.carries}"
        say(f"Wrote {file}. Carries {counts}. Read them, and say in each `why` what would break.")


def _usual_file(repo: Path) -> Path:
    from carrycheck.config import file_to_edit
    from carrycheck.git.repository import Repository

    with Repository(repo) as repository:
        if file := file_to_edit(repository):
            return file
    raise CarrycheckError(f"{repo} has no working tree. Say where to write with --output.")

"""How a report leaves the process."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import typer

from carrycheck import files
from carrycheck.cli.flags import THRESHOLDS
from carrycheck.errors import CarrycheckError
from carrycheck.findings import Report
from carrycheck.report import Style, render
from carrycheck.report.escaping import lines_of


def finish(
    report: Report,
    formats: list[str] | None,
    output: Path | None,
    fail_on: str | None,
    strict: bool,
    *,
    verbose: bool = False,
    comment: bool = False,
    number: int | None = None,
) -> NoReturn:
    """Writes the report, and exits with its verdict."""
    report = replace(report, fail_on=THRESHOLDS[fail_on]) if fail_on else report
    pairs = [value.partition("=") for value in formats or ()]
    main = next((form for form, _, file in pairs if not file), "terminal")
    for form, _, file in pairs:
        if file:
            write(render(report, form, Style(verbose=verbose)), Path(file))
    write(render(report, main, Style(colour=wants_colour(output), verbose=verbose)), output)

    is_posted = comment and _post(report, number)
    if (main == "github" or (comment and not is_posted)) and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        try:
            with open(page, "a", encoding="utf-8") as stream:
                stream.write(render(report, "markdown"))
        except OSError as error:
            say(f"warning: cannot write the job summary: {error.strerror}.")
    for crash in report.crashes:
        say(f"{crash} This is a fault of carrycheck; the report is incomplete.")
    if strict and report.not_checked:
        say(f"--strict: {len(report.not_checked)} not checked. The first: {report.not_checked[0].reason}")
    raise typer.Exit(2 if report.crashes or (strict and report.not_checked) else int(report.failed))


def wants_colour(output: Path | None) -> bool:
    if output or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(message: str) -> None:
    with suppress(OSError):
        print("carrycheck: " + "\n".join(lines_of(message)), file=sys.stderr)


def write(text: str | bytes, file: Path | None) -> None:
    data = text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")
    try:
        if file is None:
            _to_stdout(data)
        elif file.exists() and not file.is_file():  # A device or a pipe cannot be replaced.
            file.write_bytes(data)
        else:
            files.replace(file.resolve(), data)
    except OSError as error:
        raise CarrycheckError(f"Cannot write {file or 'the report'}: {error.strerror}.") from error


def check_writable(names: Iterable[str]) -> None:
    """Before a command changes the repository. An empty name is stdout."""
    for file in map(Path, filter(None, names)):
        if file.is_dir() or not os.access(file if file.exists() else file.resolve().parent, os.W_OK):
            raise CarrycheckError(f"Cannot write {file}: it is a folder, or its folder is missing or read-only.")


def write_after(reports: Iterable[tuple[str | bytes, str]], has_written: bool) -> bool:
    """Whether all went out. Exit 2 promises that the repository is as it was, so after a change nothing raises."""
    try:
        for text, file in reports:
            write(text, Path(file) if file else None)
    except CarrycheckError as error:
        if not has_written:
            raise
        say(f"{error} The repository was changed all the same.")
        return False
    return True


def _to_stdout(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would try again as it exits.
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough, and the verdict stands.
            raise


def _post(report: Report, number: int | None) -> bool:
    """Whether the comment is there. If not, the verdict stands all the same."""
    from carrycheck.forge import api, comment

    try:
        say(comment.post(render(report, "markdown"), os.environ, number, report.web_url))
    except api.ForgeError as error:
        hint = " The token may be read-only, as it is on a pull request from a fork." * isinstance(error, api.Refused)
        say(f"warning: the comment was not posted: {error}.{hint}")
        return False
    return True

"""`carrycheck report`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from carrycheck import files
from carrycheck.cli.flags import Comment, Formats, Number, Output, SavedFailOn, Strict, Verbose
from carrycheck.cli.output import finish
from carrycheck.errors import ParseError, Unreadable


def command(
    file: Annotated[Path, typer.Argument(help="A report saved with --format json.")],
    formats: Formats = None,
    output: Output = None,
    fail_on: SavedFailOn = None,
    strict: Strict = False,
    verbose: Verbose = False,
    comment: Comment = False,
    number: Number = None,
) -> None:
    """Render or post a saved JSON report. Needs no repository, so it suits a job that holds a token."""
    from carrycheck.forge import ci
    from carrycheck.report import json_report

    try:
        report = json_report.parse(files.read(file, limit=None))
    except ParseError as error:
        raise Unreadable(str(file), error.cause, error.line) from error
    # What is posted links only to where CI says the repository is, never to where the file says.
    web_url = ci.pull_request(os.environ).web_url or (None if comment else report.web_url)
    report = replace(report, web_url=web_url)
    finish(report, formats, output, fail_on, strict, verbose=verbose, comment=comment, number=number)

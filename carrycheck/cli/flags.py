"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from carrycheck.errors import CarrycheckError
from carrycheck.findings import Severity
from carrycheck.report import FORMATS

THRESHOLDS = {"error": Severity.ERROR, "warning": Severity.WARNING, "never": None}


def formats_among(*names: str) -> Any:
    """The `--format` option."""

    def known(values: list[str] | None) -> list[str] | None:
        for value in values or ():
            if value.partition("=")[0] not in names or value.endswith("="):
                raise typer.BadParameter(f"{value!r} is none of {', '.join(names)}, alone or as FORMAT=FILE.")
        if sum("=" not in value for value in values or ()) > 1:
            raise typer.BadParameter("Only one format can go to the output. Give the others a file: FORMAT=FILE.")
        return values

    words = f"{', '.join(names)}. Repeat it with files to write several."
    return typer.Option("--format", metavar="F[=FILE]", callback=known, help=words)


def _known_threshold(value: str | None) -> str | None:
    if value is not None and value not in THRESHOLDS:
        raise typer.BadParameter(f"{value!r} is none of {', '.join(THRESHOLDS)}.")
    return value


_FAIL_ON = typer.Option("--fail-on", metavar="LEVEL", callback=_known_threshold, help="error, warning or never.")
Formats = Annotated[list[str] | None, formats_among(*FORMATS)]
Output = Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Write the report here, not to stdout.")]
FailOn = Annotated[str, _FAIL_ON]
SavedFailOn = Annotated[str | None, _FAIL_ON]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 2 when anything was not checked.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Show notes too, and fold nothing away.")]
Comment = Annotated[bool, typer.Option("--comment", help="Create or update the one comment on the pull request.")]
Number = Annotated[int | None, typer.Option("--pr", metavar="NUMBER", help="The pull request, where CI names none.")]

Repo = Annotated[Path, typer.Option(metavar="DIR", help="The fork: a clone, a bare repository or a folder in one.")]
Head = Annotated[str | None, typer.Option(metavar="REV", help="What is about to merge. By default the working tree.")]
Upstream = Annotated[str | None, typer.Option(metavar="REV", help="The upstream commit that the head is built on.")]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Use this in place of the head's carries.yaml.")]
Base = Annotated[str | None, typer.Option(metavar="REV", help="The target branch before the sync.")]
OldUpstream = Annotated[str | None, typer.Option(metavar="REV", help="The one that the base is built on.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Keep nothing between runs, as every run does.")]
CheckWith = Annotated[
    str | None, typer.Option(metavar="COMMAND", help="Run it on a copy of the result, and take back what breaks it.")
]
Fetch = Annotated[bool, typer.Option("--fetch", help="Fetch upstream, and deepen a shallow clone.")]
UpstreamPrefix = Annotated[str | None, typer.Option(metavar="DIR", help="In place of upstream.prefix.")]
UpstreamUrl = Annotated[str | None, typer.Option(metavar="URL", help="In place of upstream.url.")]
Companions = Annotated[
    list[str] | None, typer.Option(metavar="NAME=DIR", help="Another repository whose pipelines name these paths.")
]


def companion_of(flag: str) -> tuple[str, Path]:
    name, _, folder = flag.partition("=")
    if not name or not folder:
        raise CarrycheckError(f"--companion takes NAME=DIR, not {flag!r}.")
    if not Path(folder).is_dir():
        raise CarrycheckError(f"--companion {name}: {folder} is not a folder.")
    return name, Path(folder)

"""Which files describe the tree, and how each kind is read as jobs."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from carrycheck.checks.references.paths import imagined
from carrycheck.conventions.roles import is_foreign
from carrycheck.errors import ParseError
from carrycheck.files import text
from carrycheck.git.snapshot import EXECUTABLE, Snapshot
from carrycheck.languages import ci
from carrycheck.languages.build.shell_words import positional
from carrycheck.languages.ci.jobs import SOMEWHERE, Job, NamedPath, Need, Script, Settings, script_of
from carrycheck.languages.data import kustomization, yaml

SCRIPT_ENDINGS = (".sh", ".bash")

_DOCKERFILE = re.compile(r"(?i)(?:.*[.-])?(?:docker|container)file(?:[._-].*)?")
_NOT_BUILT = (
    *(".md", ".txt", ".go", ".py", ".sh", ".json", ".yaml", ".yml", "ignore"),
    *(".j2", ".tmpl", ".tpl", ".template", ".in", ".patch", ".diff", ".orig", ".rej", ".bak", ".old"),
)
_MAKEFILE = re.compile(r"(?:GNU)?[Mm]akefile(?:[.-][\w-]+)?")
_SHEBANG = re.compile(rb"#![^\n]{0,80}\b(?:ba|z|da)?sh\b")
_CODEOWNERS = ("CODEOWNERS", ".github/CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


class Kind(Enum):
    PIPELINE = auto()
    MAKEFILE = auto()
    DOCKERFILE = auto()
    SCRIPT = auto()
    KUSTOMIZATION = auto()
    CODEOWNERS = auto()


def kind_of(path: str, *, executable: bool = False) -> Kind | None:
    """By name. A pipeline or an executable may still turn out to be something else when it is read."""
    name = path.rpartition("/")[2]
    if name.endswith(".go") or is_foreign(path):
        return None
    if name in kustomization.NAMES:
        return Kind.KUSTOMIZATION
    if name.endswith(SCRIPT_ENDINGS):
        return Kind.SCRIPT
    if ci.may_be_pipeline(path):
        return Kind.PIPELINE
    if path in _CODEOWNERS:
        return Kind.CODEOWNERS
    if "file" in name and not name.endswith(_NOT_BUILT):
        if _MAKEFILE.fullmatch(name):
            return Kind.MAKEFILE
        if _DOCKERFILE.fullmatch(name) and not (executable and name.islower()):  # As a script `update-dockerfile`.
            return Kind.DOCKERFILE
    return Kind.SCRIPT if executable and "." not in name else None


def kind_in(tree: Snapshot, path: str) -> Kind | None:
    entry = tree.entries.get(path)
    return kind_of(path, executable=entry.mode == EXECUTABLE) if entry and entry.is_file else None


def shell_script(
    path: str, data: bytes, cwd: str = SOMEWHERE, arguments: Sequence[str] = (), env: Settings = ()
) -> Script | None:
    """None if it is no shell script. With no `arguments`, they are unknown. Raises `ParseError`."""
    if not (path.endswith(SCRIPT_ENDINGS) or _SHEBANG.match(data)):
        return None
    known = {"0": imagined(path), "BASH_SOURCE": imagined(path), **dict(env)}
    return script_of([(text(data), 1)], cwd, known | positional(arguments) if arguments else known)


def jobs(kind: Kind, path: str, data: bytes) -> Iterator[Job]:
    """For the kinds that can be read without the rest of the tree. Raises `ParseError`."""
    folder = posixpath.dirname(path)
    if kind is Kind.SCRIPT and (script := shell_script(path, data)):
        yield Job(posixpath.basename(path), (script,))
    elif kind is Kind.CODEOWNERS:
        yield Job("CODEOWNERS", tuple(_owned_paths(text(data))))
    elif kind is Kind.KUSTOMIZATION:
        for root in _documents(data):
            named = kustomization.paths(root)
            yield Job("kustomization", tuple(NamedPath(w, line, Need.DECLARED, imagined(folder)) for w, line in named))
    elif kind is Kind.PIPELINE and (reader := ci.reader_for(path, data)):
        for root in _documents(data):
            yield from reader(root)


def _documents(data: bytes) -> list[yaml.Node]:
    try:
        return yaml.parse(data)
    except ParseError:
        if re.search(rb"(?m)^[ \t]*\{[{%]|: \{\{", data):  # A template is for another place than where it lies.
            return []
        raise


def _owned_paths(owners: str) -> Iterator[NamedPath]:
    """A pattern with a slash before its end is anchored at the root. Others match at any depth."""
    for number, line in enumerate(owners.split("\n"), 1):
        pattern = "".join(line.split()[:1])
        if "/" in pattern.rstrip("/") and not pattern.startswith(("#", "[", "^", "!")) and "\\" not in pattern:
            yield NamedPath(pattern.lstrip("/"), number, Need.FILTER)

"""Variables that `-ldflags -X` sets. The linker ignores one that does not exist."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from posixpath import dirname

from carrycheck.checks.references import rules
from carrycheck.conventions import roles
from carrycheck.findings import Finding, Impact
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go import gomod

_BUILDS = re.compile(
    r"(?i)(?:make|docker|container|just|earth|task)file|\.(?:mk|sh|bash|spec|nix|bzl)$|goreleaser|promu|\.ko\."
)
_FLAG = re.compile(r"""(?<![\w-])-X[ =]+\\?["']?((?:[\w./-]|\$\(shell [^)]*\)|\$[({]\w+[)}]|\$)+)\.(\w+)=""")
_VARIABLE = re.compile(r"\$(?:\(shell [^)]*\)|[({]?(\w+)[)}]?)")
_SETTING = re.compile(
    r"""(?m)^[ \t]*(?:(?:export|local|readonly|ARG|ENV) )?(\w+) *(?:[?:]?=|: ) *["']?([^\s"']+)["']? *$"""
)
_DECLARATIONS = re.compile(rb"\nvar (?:\(\n((?:[^)\n].*\n|\n)*+)|(.*))")
_DEEPEST = 4  # Variables that name variables.


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    paths = (path for path in touched if (_BUILDS.search(path) or roles.is_ci(path)) and not roles.is_docs(path))
    return [path for path in paths if path in tree] if any(tree.files("go.mod")) else []


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    if tree is base or b"-X" not in tree.read(file):
        return
    source = re.sub(r"(?m)^[ \t]*#.*", "", tree.text(file))
    settings = dict(_SETTING.findall(source))
    for flag in _FLAG.finditer(source):
        package, name = flag[1], flag[2]
        for _ in range(_DEEPEST):
            package = _VARIABLE.sub(lambda found: settings.get(found[1], "\0"), package[:500])
        if not _declares(tree, _files(tree, package), name, package) and _declares(
            base, _files(base, package), name, package
        ):
            symbol = f"{flag[1] if chr(0) in package else package}.{name}"
            near = (*tree.differs_from(base), *_files(base, package))
            changed = [path for path in near if path in tree and _is_source(path)]
            heir = next((_import_path(tree, path) for path in changed if _declares(tree, [path], name)), "")
            yield rules.NAME_GONE.finding(
                file,
                f"It sets {symbol} with -X, which is no variable now, so the linker ignores it"
                f"{f'; there is {heir}.{name}' * bool(heir)}.",
                symbol=symbol,
                line=source.count("\n", 0, flag.start()) + 1,
                impact=Impact.BUILD,
                old=symbol,
                new=f"{heir}.{name}" if heir else None,
            )


def _is_source(path: str) -> bool:
    return path.endswith(".go") and not roles.is_go_test(path) and not roles.is_foreign(path)


def _modules(tree: Snapshot) -> dict[str, str]:
    """By their folders, with the last slash."""
    files = (path for path in tree.files("go.mod") if not roles.is_foreign(path))
    return {path.removesuffix("go.mod"): tree.parsed(path, gomod.parse).value("module") for path in files}


def _import_path(tree: Snapshot, file: str) -> str:
    modules = _modules(tree)
    root = max((folder for folder in modules if file.startswith(folder)), key=len, default="")
    return "main" if _is_main(tree, file) else f"{modules.get(root, '')}/{dirname(file[len(root) :])}".strip("/")


def _files(tree: Snapshot, package: str) -> list[str]:
    """What comes before a part that is not known is taken for a module's path."""
    if package == "main":
        return [
            x
            for x in tree.files(".go")
            if re.search(r"(?:^|/)(?:cmd/|main\.go|version\.go)|^[^/]*$", x) and _is_source(x)
        ]
    _, unknown, tail = package.rpartition("\0")
    inside = ((root, tail if unknown else package.removeprefix(name)) for root, name in _modules(tree).items())
    folders = {(root + rest[1:]).rstrip("/") for root, rest in inside if rest[:1] == "/" or not (rest or unknown)}
    return [path for path in tree.files(".go") if path.rpartition("/")[0] in folders and _is_source(path)]


def _is_main(tree: Snapshot, file: str) -> bool:
    return bool(re.search(rb"(?m)^package main\b", tree.read(file)))


def _declares(tree: Snapshot, files: Iterable[str], name: str, package: str = "") -> bool:
    member = re.compile(rb"(?m)^\t?(?:\w+, )*%s\b" % name.encode())
    for file in (file for file in files if name.encode() in tree.read(file)):
        blocks = (block or line for block, line in _DECLARATIONS.findall(tree.read(file)))
        if any(map(member.search, blocks)) and (package != "main" or _is_main(tree, file)):
            return True
    return False

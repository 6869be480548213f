"""What a call of the go command compiles and tests, in the repository's paths."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from carrycheck.checks.references.facts import Compiles, Fact, Package, PartialBuild, Selection, Site
from carrycheck.checks.references.go_commands import GoCall
from carrycheck.checks.references.paths import Paths
from carrycheck.conventions.paths import is_under, joined
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.ci.jobs import SOME_FOLDER, UNKNOWN, Job, Mounts, absolute
from carrycheck.languages.go import gomod

# `...` stands for any text. Only as the last folder does it mean a package and all below it.
_PART_OF_A_NAME = re.compile(r"\*|(?<=[^/.])\.\.\.|\.\.\.(?=[^.])")


def module_at(paths: Paths, cwd: str, mounts: Mounts, file: str) -> tuple[str, str] | None:
    """The `go.mod` that the go command finds from a folder, looking upwards, and the imagined folder that holds it."""
    while cwd and UNKNOWN not in cwd:
        path = paths.resolve(absolute(cwd, "go.mod"), mounts, file)
        if path and path in paths.tree:
            return path, cwd
        if path and not paths.exists(posixpath.dirname(path)):  # Made at run time, perhaps with a module of its own.
            return None
        cwd = "" if cwd == "/" else posixpath.dirname(cwd)
    return None


def version_in(tree: Snapshot, file: str | None) -> str:
    """The Go that an installer takes from a `go.mod`, a `go.work` or a file such as `.go-version`."""
    with suppress(Unreadable):
        if file and file.endswith(("go.mod", "go.work")):
            parsed = tree.parsed(file, gomod.parse)
            return parsed.value("toolchain") or parsed.value("go")
        if file and file.endswith(".tool-versions"):
            return "".join(re.findall(r"(?m)^golang[ \t]+(\S+)", tree.text(file))[:1])
        if file:
            return tree.text(file).strip()
    return ""


def folder_of_import(tree: Snapshot, go_mod: str, import_path: str) -> str | None:
    with suppress(Unreadable):
        module = tree.parsed(go_mod, gomod.parse).value("module")
        if module and is_under(import_path, module):
            return joined(posixpath.dirname(go_mod), import_path[len(module) :].lstrip("/"))
    return None


def go_facts(paths: Paths, call: GoCall, file: str, job: Job) -> Iterator[Fact]:
    site = Site(file, call.line)
    go_mod, module_folder = module_at(paths, call.cwd, job.mounts, file) or ("", "")
    if go_mod:
        yield Compiles(go_mod, call.may_download)
    # An image may copy a module file by file, so that no one copy holds the module's own folder.
    mounts = (*job.mounts, (module_folder, posixpath.dirname(go_mod))) if go_mod and job.in_image else job.mounts
    packages = []
    partly_known = False
    for word in call.packages:
        known, variable, _ = _PART_OF_A_NAME.sub(UNKNOWN, word).partition(UNKNOWN)
        name = known.rpartition("/")[0] if variable else known.removesuffix("...").rstrip("/")
        folder = None
        if name.startswith((".", "/")) or name.endswith(".go"):
            place = absolute(call.cwd, name)
            # Where the working directory is a guess, "." says nothing.
            folder = None if place.endswith(SOME_FOLDER) else paths.resolve(place, mounts, file)
        elif go_mod:
            folder = folder_of_import(paths.tree, go_mod, name)
        if folder is not None:
            packages.append(Package(folder, bool(variable) or known.endswith("...")))
            partly_known |= bool(variable)
    if call.verb == "test" and packages:
        yield Selection(site, tuple(packages), call.tags, call.pattern, partly_known)
    elif call.verb in ("build", "install") and job.in_image and go_mod:
        copied = frozenset(source for _, source in job.mounts if source is not None)
        if not any(is_under(posixpath.dirname(go_mod), source) for source in copied):
            single = (package.folder for package in packages if not package.recursive)
            yield from (PartialBuild(site, go_mod, package, copied, call.tags or ()) for package in single)

"""Paths and make targets that are named and not there."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from carrycheck.checks.references import rules, sources
from carrycheck.checks.references.facts import DeadFilter, Fault, Missing, MissingTarget
from carrycheck.checks.references.paths import Paths
from carrycheck.checks.references.sources import Kind
from carrycheck.checks.references.survey import Survey
from carrycheck.conventions.paths import ancestors, joined
from carrycheck.errors import Unreadable
from carrycheck.findings import Impact, Place, Severity
from carrycheck.languages import layout
from carrycheck.languages.ci.jobs import Need

# People write these by hand, so one that no tree holds is still no build output.
_SOURCE_FILES = (".go", ".sh", ".py", ".mk")


def is_stale(paths: Paths, missing: Missing) -> bool:
    """Another tree proves that the word is a path of this repository, or else its place leaves no doubt."""
    if paths.former_holder(missing.path):
        return True
    if missing.need is Need.DECLARED:
        return not _is_generated(paths, missing)
    if paths.exists(posixpath.normpath(joined(posixpath.dirname(missing.site.file), missing.word))):
        return False  # The script is meant for its own folder, and a caller elsewhere only borrows its functions.
    in_tree = paths.exists(posixpath.dirname(missing.path))
    return missing.need is Need.INPUT and in_tree and missing.path.endswith(_SOURCE_FILES)


def _is_generated(paths: Paths, missing: Missing) -> bool:
    """A kustomization may be completed at run time, by a script or a program near it that names the file."""
    if sources.kind_of(missing.site.file) is not Kind.KUSTOMIZATION:
        return False
    name = posixpath.basename(missing.path).encode(errors="replace")
    if b"." not in name:  # A folder's name is too common a word.
        return False
    as_a_word = re.compile(rb"(?<![\w.-])%s(?![\w-])" % re.escape(name))
    near = list(ancestors(missing.site.file))[:2]
    for path in layout.without_old_releases(paths.tree.files()):
        is_near_code = path.endswith((".go", ".py")) and posixpath.dirname(path) in near
        if is_near_code or sources.kind_of(path) in (Kind.SCRIPT, Kind.MAKEFILE):
            with suppress(Unreadable):
                if name in (data := paths.tree.read(path)) and as_a_word.search(data):
                    return True
    return False


def path_fault(paths: Paths, missing: Missing) -> Fault:
    holder = paths.former_holder(missing.path)
    certain = missing.need is not Need.FILTER and (holder is not None or missing.need is Need.DECLARED)
    effect = ", so it selects nothing" if missing.need is Need.FILTER else ""
    state = "is gone" if holder else "does not exist"
    moved = paths.successor(missing.path)
    hint = ""
    if missing.cause:
        hint = f": {missing.cause}"
    elif moved:
        hint = f"; it seems to have moved to {moved}" if holder else f"; there is {moved}"
    return Fault(
        rules.STALE_PATH,
        missing.site,
        missing.path,
        f"It names {missing.path}, which {state}{effect}{hint}.",
        severity=None if certain else Severity.WARNING,
        places=(Place("moved to", moved),) if moved else (),
        impact=Impact.DEPLOYMENT if "ustomization" in missing.site.file else Impact.BUILD,
        weight=missing.need,
        old=missing.path,
        new=moved,
    )


def filter_fault(dead: DeadFilter) -> Fault:
    message = f"The filter {dead.pattern} matches no changed file, because {dead.cause}; write {dead.meant}."
    return Fault(rules.DEAD_FILTER, dead.site, dead.pattern, message, old=dead.pattern, new=dead.meant)


def target_faults(survey: Survey, others: Iterable[Survey], missing: MissingTarget) -> Iterator[Fault]:
    folder = posixpath.dirname(missing.makefile)
    had_it = False
    for other in others:
        with suppress(Unreadable):
            had_it = had_it or missing.target in other.makefile(missing.makefile, folder).targets
    if had_it or missing.certain:
        close = survey.makefile(missing.makefile, folder).closest_to(missing.target)
        hint = f"; the closest is {close}" if close else ""
        yield Fault(
            rules.STALE_TARGET,
            missing.site,
            missing.target,
            f"It needs the target {missing.target}, which {missing.makefile} "
            f"{'no longer has' if had_it else 'does not have'}{hint}.",
            detail=missing.makefile,
            weight=Need.INPUT,
            old=missing.target,
            new=close or None,
        )

"""Patch files that the build applies, and that the head's files no longer take."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from carrycheck.checks.carries import rules
from carrycheck.conventions.roles import impact_of, is_prose, is_vendored
from carrycheck.engine.patch_files import PatchFile, PatchFiles, State
from carrycheck.errors import Unreadable
from carrycheck.git.moves import Moves
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.languages.text import diffs
from carrycheck.model.findings import Finding, Impact, NotChecked, Place, Severity

_STRICT = re.compile(r"\bgit\b.*\b(?:apply|am)\b|--fuzz[= ]0|-F ?0")
_MOST_LINES = 8


def findings(sync: Sync, base: Snapshot) -> Iterator[Finding | NotChecked]:
    patches, head = PatchFiles(base, sync.head), sync.head
    for patch in patches.found.values():
        if patch.now.state is State.ABSORBED:
            done = "" if patch.path in head else ", and the patch is gone"
            remedy = "Delete the patch: a build that applies it may fail." if patch.path in head else ""
            message = f"{patch.now.target} now has what this patch did{done}."
            yield rules.PATCH_ABSORBED.finding(patch.path, message, remedy=remedy, impact=Impact.BUILD)
        elif patch.path in head and patch.now.state not in (State.APPLIES, patch.before.state):
            yield _stale(patch, sync, base)
    yield from (NotChecked(path, reason) for path, reason in patches.unreadable.items())


def _stale(patch: PatchFile, sync: Sync, base: Snapshot) -> Finding:
    (state, target, line, hunk), head = patch.now, sync.head
    user, script = _user(patch.path, head)
    is_upstreams = sync.upstream and all(sync.upstream.oid(path) == head.oid(path) for path in (patch.path, target))
    evidence = [f"{user} names it."] if user else [] if patch.is_listed else ["No file of the build names it."]
    evidence += ["Upstream has the same patch and the same fault."] * bool(is_upstreams)
    if state is State.GONE:
        moved = Moves(base, head).successor(target) if target in base else None
        message = f"It patches {target}, which {f'has moved to {moved}' if moved else 'is gone'}."
    elif state is State.FUZZY:
        message = f"It applies to {target} only with fuzz, which `git apply` refuses."
    else:
        message = f"It no longer applies to {target}."
        evidence += [f"- {text}" for text in hunk.side("-")[:_MOST_LINES]] if hunk else []
    fails = (user or patch.is_listed) and (state is not State.FUZZY or _STRICT.search(script)) and not is_upstreams
    return rules.PATCH_STALE.finding(
        patch.path,
        message,
        line=line,
        severity=Severity.ERROR if fails else Severity.WARNING,
        evidence=evidence,
        places=(Place("its target", target),) if target in head else (),
        impact=impact_of(target),
    )


def _user(patch: str, head: Snapshot) -> tuple[str, str]:
    """A file of the build that names the patch, its folder or all files with its ending, and that file's text."""
    folder, ending = re.escape(basename(dirname(patch))), re.escape(patch.rpartition(".")[2])
    by_folder = rf"|(?<![\w-]){folder}/(?![\w-])|/{folder}\b(?![/.-])|(?m:^\s*(?:COPY|ADD|cd) +{folder}\b)" * bool(
        folder
    )
    mention = re.compile(rf"{re.escape(basename(patch))}|\*\.{ending}\b{by_folder}")
    paths = [path for path in head.files() if impact_of(path) is Impact.BUILD or path.count("/") < 1]
    paths = [path for path in paths if not (path.endswith(diffs.ENDINGS) or is_prose(path) or is_vendored(path))]
    head.expect(paths)
    for path in (path for path in paths if not basename(path).endswith(("ignore", "attributes"))):
        try:
            if mention.search(text := head.text(path)):
                return path, text
        except Unreadable:
            continue
    return "", ""

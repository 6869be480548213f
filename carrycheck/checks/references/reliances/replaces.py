"""A `replace` applies to one major version of a module or, with a version on its left, to that version alone."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.checks.references import rules
from carrycheck.conventions import versions
from carrycheck.findings import Finding, Impact
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go import gomod

_MAJOR = re.compile(r"[./]v\d+$")


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    return [path for path in touched if path.rpartition("/")[2] == "go.mod" and path in tree]


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    lines = tree.parsed(file, gomod.parse).directives
    before = base.parsed(file, gomod.parse).directives if file in base else ()
    now, was = ({x.words[0]: x.words[-1] for x in side if x.verb == "require"} for side in (lines, before))
    replaces = [each for each in lines if each.verb == "replace" and "=>" in each.words[1:-1]]
    covered = {each.words[:2] for each in replaces}
    for each in replaces:
        module, version = each.words[:2]
        heirs = (x for x in now if x not in was and _MAJOR.sub("", x) == _MAJOR.sub("", module))
        heir = next((x for x in heirs if all(x != name for name, _ in covered)), None)
        if heir and module in was and module not in now and module not in each.words[2:]:
            target = " ".join(each.words[each.words.index("=>") + 1 :])
            message = f"It replaces {module}, and now requires {heir}, so the build no longer takes {target}."
            yield rules.NAME_GONE.finding(
                file, message, symbol=module, line=each.line, impact=Impact.PRODUCTION, old=module, new=heir
            )
        if was.get(module) != version or module not in now or {(module, now[module]), (module, "=>")} & covered:
            continue
        # One that only raised the version is not needed once the requirement has caught up.
        is_raise = each.words[3:4] == (module,) and versions.is_older(version, each.words[-1])
        if not is_raise or versions.is_older(now[module], each.words[-1]):
            yield rules.NAME_GONE.finding(
                file,
                f"It replaces {module} {version} alone, and now requires {now[module]}, "
                f"so the build no longer takes {' '.join(each.words[3:])}.",
                symbol=module,
                line=each.line,
                impact=Impact.PRODUCTION,
                old=version,
                new=now[module],
            )

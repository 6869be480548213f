"""What `sync` did: as JSON, for a terminal, and as the description of a pull request."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from carrycheck.model.findings import TREES
from carrycheck.model.merges import Merged, MergedFile, OpenConflict, Outcome
from carrycheck.prose import count
from carrycheck.report import escaping
from carrycheck.report.escaping import code, markup, visible
from carrycheck.report.markdown import LIMIT

_TITLES = {Outcome.CONFLICT: "To resolve by hand", Outcome.REGENERATE: "To regenerate", Outcome.RESOLVED: "Resolved"}


def as_json(done: Merged) -> str:
    revisions = {tree: done.revisions[tree].sha if tree in done.revisions else None for tree in TREES}
    files, gaps = [asdict(each) for each in done.files], [asdict(each) for each in done.not_checked]
    return escaping.as_json(
        {"schema_version": 1, "tree": done.tree, "revisions": revisions, "files": files, "not_checked": gaps}
    )


def _numbers(done: Merged) -> str:
    by_git, left, stale = sum(each.git_conflicts for each in done.files), *map(done.having, list(_TITLES)[:2])
    rest = f"Left: {len(left):,} to resolve, {len(stale):,} to regenerate."
    return f"git would leave {count(by_git, 'file')} in conflict. {rest}"


def _about(conflict: OpenConflict) -> str:
    return "; ".join(filter(None, (conflict.carry and f"the carry: {conflict.carry}", str(conflict.upstream or ""))))


def _place(file: MergedFile, conflict: OpenConflict) -> str:
    return f"{file.path}:{conflict.line}" if conflict.line else file.path


def as_text(done: Merged) -> str:
    lines = [f"{tree.replace('_', ' '):13}{each.sha[:9]}  {each.why}" for tree, each in done.revisions.items()]
    for file in (each for status in reversed(_TITLES) for each in done.having(status)):
        lines += [f"{file.status:10}  {file.path}  {file.how}"]
        lines += (f"  {_place(file, each)}  {_about(each)}".rstrip() for each in file.conflicts)
    lines += (f"not checked  {each.path}{': ' * bool(each.path)}{each.reason}" for each in done.not_checked)
    lines += [*done.remarks, _numbers(done)]
    lines += [
        "Stage what you change, then run `carrycheck sync --continue`. To give up: `--abort`."
    ] * done.is_under_way
    return "".join(f"{visible(line)}\n" for line in lines)


def as_markdown(done: Merged) -> str:
    text = ""
    for block in _blocks(done):
        if len(text) + len(block) > LIMIT - 100:
            return f"{text}\nMore files are left out here.\n"
        text += block
    return text


def _blocks(done: Merged) -> Iterator[str]:
    yield f"## Merge upstream {markup(done.revisions['upstream'].name)}\n\n**{_numbers(done)}**\n"
    yield from (f"\n{markup(text)}\n" for text in (*done.remarks, *(f"{e.path} {e.reason}" for e in done.not_checked)))
    for status, title in _TITLES.items():
        yield f"\n### {title}\n\n" * bool(done.having(status))
        for file in done.having(status):
            yield f"- {'[ ] ' * (status is not Outcome.RESOLVED)}{code(file.path)}: {markup(file.how)}\n"
            yield from (f"  - {code(_place(file, each))} {markup(_about(each))}\n" for each in file.conflicts)


FORMS = {"terminal": as_text, "markdown": as_markdown, "json": as_json}

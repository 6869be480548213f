"""What to say of a repair: why it is left to do by hand, and what to run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname, join

from carrycheck.checks.carries import Draft, rules
from carrycheck.conventions.roles import is_generated
from carrycheck.engine.account import Account
from carrycheck.matching.trees import Trees
from carrycheck.model.findings import Credit, Finding
from carrycheck.model.repairs import Repair
from carrycheck.restore.pieces import Piece

_NEVER = {
    rules.UNWIRED.id: "upstream no longer calls it, so somebody must choose where it is called now",
    rules.CONFLICT.id: "the conflict must be resolved first",
    rules.BROKEN.id: "the file must parse first",
}
_GENERATOR = re.compile(rb"(?i)generated (?:by|with|using) ([\w./-]*\w)")
_DIRECTIVE = re.compile(rb"(?m)^//go:generate .*")
_TARGET = re.compile(rb"(?m)^([\w-]+) *:(?!=).*((?:\n\t.*)*)")
_USUAL_TARGETS = (b"generate", b"codegen", b"gen", b"manifests", b"update")
_MOST_LINES = 200


def why_never(finding: Finding) -> str:
    return _NEVER.get(finding.rule, "this sync lost no lines whose return would mend it")


def generator(trees: Trees, piece: Piece) -> str | None:
    """For a generated file, the command that writes it, or "" if none is found."""
    content = next(
        filter(None, (trees.read(tree, piece.path) for tree in (trees.head, trees.base, trees.upstream))), b""
    )
    if piece.mode or not is_generated(content):
        return None
    named = _GENERATOR.search(content)
    tool, folder = named[1].rpartition(b"/")[2].lower() if named else b"\0", dirname(piece.path)
    directives = (
        found for path in trees.folder(trees.head, folder) for found in _DIRECTIVE.findall(trees.read(trees.head, path))
    )
    if any(tool in each.lower() for each in directives):
        return f"go generate ./{folder}"
    while True:
        targets = dict(_TARGET.findall(trees.read(trees.head, join(folder, "Makefile"))))
        uses = (name for name, recipe in targets.items() if tool in recipe.lower().replace(b"_", b"-"))
        if target := next((name for name in _USUAL_TARGETS if name in targets), None) or next(uses, None):
            return f"make {f'-C {folder} ' * bool(folder)}{target.decode()}"
        if not folder:
            return named[1].decode() if named else ""
        folder = dirname(folder)


def origins(draft: Draft) -> tuple[Credit, ...]:
    authors = dict.fromkeys(each.author for each in draft.outcomes if each.author and each.rule in rules.UNDOABLE)
    return tuple(commit.credit("added by") for commit in sorted(authors, key=lambda commit: commit.time))


def cherry_picks(draft: Draft, account: Account) -> Iterator[str]:
    """For the commits that a rebase left out."""
    blame = account.books.history.blame
    dropped = (
        each.author for each in draft.outcomes if each.author and blame.is_rebase and not blame.replayed(each.author)
    )
    if commits := sorted(set(dropped), key=lambda commit: commit.time):
        yield "git cherry-pick " + " ".join(commit.sha[:12] for commit in commits)


def carried_lines(pieces: Sequence[Piece], trees: Trees) -> tuple[str, ...]:
    """Each passage from its first lost line to its last, marked `+` to add it and `-` to take it out."""
    lines: list[str] = []
    for outcome in (each for piece in pieces for each in piece.outcomes):
        source, sign = trees.lines(outcome.tree, outcome.source.path), "-" if outcome.tree is trees.head else "+"
        rows = sorted({line for fact in outcome.facts for line in fact.span.lines if line <= len(source)})
        for row, following in zip(rows, [*rows[1:], 0], strict=True) if rows else ():
            lines += [f"{sign} {line}" for line in source[row - 1 : following - 1 if 0 < following - row < 5 else row]]
    return tuple(lines[:_MOST_LINES]) + ("…",) * (len(lines) > _MOST_LINES)


def commit_message(title: str, repairs: Sequence[Repair]) -> str:
    places = (f"- {each.path} {each.symbol}".rstrip() + f": {each.message}" for each in repairs)
    origins = dict.fromkeys(f"Restores: {each.sha} {each.subject}" for repair in repairs for each in repair.commits)
    lines = (f"Restore: {title}", "", *places, "", *origins)
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines).rstrip() + "\n"

"""A carry that `carries.yaml` declares goes by the words that it has there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from textwrap import shorten

from carrycheck.config import model
from carrycheck.git.snapshot import Snapshot
from carrycheck.model.inventory import CarriedUnit

_WIDEST_TITLE = 110


def title_of(carry: model.Carry) -> str:
    """Its id comes last, since `init` may have made that up."""
    return f"{shorten(carry.why, _WIDEST_TITLE, placeholder=' …').removesuffix('.')} ({carry.id})"


def titles(tree: Snapshot, config: model.Config, units: Iterable[tuple[str, CarriedUnit]]) -> Mapping[str, str]:
    """By the id that comes with each unit, for the carries in which a declared requirement is met."""
    if not config.carries:
        return {}
    from carrycheck.prover import Prover

    prover, found = Prover(tree, config, quick=True), dict[str, str]()
    places: dict[tuple[str, int | None], str] = {}
    for name, unit in units:
        lines = (line for fact in unit.added for line in range(fact.line, fact.span.end_line + 1))
        places |= {(unit.path, line): name for line in (None, unit.line, *lines) if (unit.path, line) not in places}
    for carry in config.carries:
        for verdict in filter(lambda each: each.holds, map(prover.prove, carry.require)):
            if name := places.get((verdict.path, verdict.line), ""):
                found.setdefault(name, title_of(carry))
    return found

"""Before a merge: which carries upstream's change puts at risk, and why.

The head of its `Sync` is a merge that takes upstream's side in every file that upstream changed.
"""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.plan.rules import RULES
from carrycheck.model.findings import Result

__all__ = ["RULES", "run"]


def run(context: Context) -> Iterator[Result]:
    from carrycheck.checks.plan.findings import results

    return results(context)

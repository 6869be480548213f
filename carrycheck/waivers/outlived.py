"""Bound waivers that were written for an earlier loss of the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from carrycheck.config import Config, read_tree
from carrycheck.config.model import Waiver
from carrycheck.errors import CarrycheckError
from carrycheck.git.sync import Sync
from carrycheck.model.findings import Finding
from carrycheck.waivers.matching import covers


def outlived(config: Config, sync: Sync, findings: Sequence[Finding]) -> list[Waiver]:
    return [waiver for waiver in config.waivers if waiver.facts and _is_outlived(waiver, sync, findings)]


def _is_outlived(waiver: Waiver, sync: Sync, findings: Sequence[Finding]) -> bool:
    """It names another sync or, naming none, was there before the commit that made the carry."""
    if not sync.old_upstream:
        return False
    if waiver.sync:
        return not sync.old_upstream.commit.startswith(waiver.sync)
    covered = [each for each in findings if each.check == "carries" and covers(waiver, each)]
    made = [credit.sha for each in covered for credit in each.commits if credit.label in ("added by", "deleted by")]
    return bool(made) and all(_had(waiver, commit, sync) for commit in made)


def _had(waiver: Waiver, commit: str, sync: Sync) -> bool:
    with suppress(CarrycheckError):  # A file that was not valid then accepted nothing.
        parents = sync.repo.commits("--no-walk", commit)[0].parents
        return any(each.facts == waiver.facts for x in parents for each in read_tree(sync.repo.snapshot(x)).waivers)
    return False

"""Changes to CustomResourceDefinitions that break stored objects, clients or the installation."""

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.crd.rules import RULES
from carrycheck.findings import NotChecked, Remark, Result
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync

__all__ = ["RULES", "run"]


def run(context: Context) -> Iterator[Result]:
    sync = context.sync
    if base := sync.seen_base:
        yield from _compare(sync, base)
    else:
        yield Remark("CRDs were not compared, because there is no base to compare them with.")


def _compare(sync: Sync, base: Snapshot) -> Iterator[Result]:
    from carrycheck.checks.crd import wording
    from carrycheck.checks.crd.catalogue import Catalogue, Library
    from carrycheck.checks.crd.comparison import Comparison
    from carrycheck.checks.crd.origin import Origin

    library = Library()
    old, new = Catalogue(base, library, revision=base.commit), Catalogue(sync.head, library)
    origin = Origin(sync, base, library)
    comparison = Comparison(old, new, origin.was_stored)
    yield from wording.findings(comparison, origin.author)
    for catalogue, where in ((new, ""), (old, "in the base, ")):
        for path in sorted(comparison.changed_paths & catalogue.unreadable.keys()):
            yield NotChecked(path, f"Not searched for CRD changes: {where}{catalogue.unreadable[path].reason}.")

"""Everything in which one tree of the fork differs from the upstream it is built on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from posixpath import basename

from carrycheck.conventions.paths import deleted_folder
from carrycheck.conventions.roles import impact_of, is_generated, is_lock_file, vendored_root
from carrycheck.engine import edits, reading
from carrycheck.engine.comparison import compare
from carrycheck.engine.history.authors import Authors, probes
from carrycheck.files import is_binary
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracker import Tracker
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Kind
from carrycheck.model.findings import Impact
from carrycheck.model.inventory import CarriedUnit, Change, Inventory

# A folder of so many files is a component that the fork does without. Nobody reads a list of its declarations.
_FILES_OF_A_COMPONENT = 20
_LINE_OF_CODE = re.compile(rb"(?m)^[ \t]*+(?![#*]|/[/*])[^\w\n]*+\w")


def inventory(
    repo: Repository,
    fork: Snapshot,
    upstream: Snapshot,
    only: Collection[str] | None = None,
    *,
    trees: Trees | None = None,
    authors: Authors | None = None,
    unread: Collection[str] = (),
    may_count: bool = False,
) -> Inventory:
    """The carries, production code first. Generated, lock and vendored files are named without their facts.

    So are those in `unread`. `trees` and `authors` are for a caller that goes on to use them. With `may_count`,
    the files of a large folder that the fork deleted are one unit each, whose lines are counted and not read.
    """
    # Seen as a sync that threw every carry away, each of them is a track with something to account for.
    trees = trees or Trees(repo, upstream, fork, upstream, upstream)
    differing = [path for path in fork.differs_from(upstream) if only is None or path in only]
    if repo.mount:  # What lies around upstream's folder is the fork's own product, and no patch to upstream.
        differing = [path for path in differing if path.startswith(repo.mount.prefix)]
    paths = [path for path in differing if not vendored_root(path)]
    writers = authors or Authors(repo, fork.commit, [upstream.commit], paths)

    def whole(path: str, summary: str) -> CarriedUnit:
        change = Change.DELETED if path not in fork else Change.CHANGED if path in upstream else Change.ADDED
        commits = tuple(commit.credit("by") for commit in writers.touching(path))
        return CarriedUnit(
            path, "", change, impact_of(path), summary=summary, commits=commits, is_derived=path not in modes
        )

    derived = {path for path in paths if is_lock_file(path) or is_generated(trees.read(fork, path), path)}
    derived.update(unread)
    modes = {path for path in paths if fork.oid(path) == upstream.oid(path)}
    carries = [whole(path, "changes the run bit" if path in modes else "a generated file") for path in derived | modes]
    vendored = Counter(filter(None, map(vendored_root, differing)))
    carries += [
        CarriedUnit(root, "", Change.CHANGED, Impact.BUILD, summary=f"{n} vendored files", is_derived=True)
        for root, n in vendored.items()
    ]

    written = [path for path in paths if path not in derived]
    counted = _in_deleted_folders(written, trees) if may_count else set()
    upstream.expect(sorted(counted))
    for path in sorted(counted):
        data, commits = trees.read(upstream, path), tuple(x.credit("by") for x in writers.touching(path))
        lines = 1 if is_binary(data) else max(1, len(_LINE_OF_CODE.findall(data)))
        carries.append(CarriedUnit(path, "", Change.DELETED, impact_of(path), commits=commits, unread_lines=lines))

    written = [path for path in written if path not in counted]
    reading.read(written, trees, False, lambda *_: None)
    tracks = Tracker(trees).tracks(written)
    own = {bare_name(track.base.unit.name) for track in tracks if track.base and not track.old}
    for track in tracks:
        compared, home = compare(track, trees), track.base or track.old
        added, removed = compared.ours.added, compared.ours.removed
        if broken := next((each for each in track.versions if each and each.unit.error), None):
            trees.skip(broken.path, str(broken.unit.error))
        elif home and compared.is_carried:
            facts = added or removed
            source = trees.lines(fork if added else upstream, (home if added else track.old or home).path)
            touching = writers.touching(home.path)
            if len(touching) < 2 or (home.path not in upstream and not track.old and not home.language.is_code):
                # A file of the fork's own is what its first commit says. Later ones only keep it up.
                first = next(reversed(touching), None)
            else:
                first = writers.of(home.path, probes(facts, source), removed=not added)
            others = touching if not home.unit.name else []
            change = Change.CHANGED if track.base and track.old else Change.ADDED if track.base else Change.DELETED
            carries.append(
                CarriedUnit(
                    home.path,
                    "" if home.unit.name == "#" else home.unit.name,
                    change,
                    impact_of(home.path),
                    (added[0].line if added else home.unit.line) if track.base else None,
                    home.unit.is_function,
                    tuple(fact for fact in added if fact.kind is not Kind.COMMENT),
                    tuple(fact for fact in removed if fact.kind is not Kind.COMMENT),
                    edits.summary(added, removed, source, own) if change is Change.CHANGED else "",
                    tuple(commit.credit("by") for commit in dict.fromkeys([first, *others]) if commit),
                )
            )
    carries.sort(key=lambda carry: (carry.impact, carry.path, carry.line or 0, carry.symbol))
    return Inventory(tuple(carries), tuple(trees.not_checked.values()))


def _in_deleted_folders(paths: Collection[str], trees: Trees) -> set[str]:
    """The files of the large folders that the fork deleted whole. Any that it may have moved are left out."""
    folders = {path: deleted_folder(path, trees.base.folders) for path in paths}
    sizes = Counter(filter(None, folders.values()))
    large = [path for path, folder in folders.items() if sizes[folder] >= _FILES_OF_A_COMPONENT]
    new_names = {basename(path) for path in paths if path not in trees.old}
    moves = trees.moves(trees.old, trees.base)
    return {path for path in large if basename(path) not in new_names and not moves.copy_of(path)}

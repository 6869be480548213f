"""Which outcomes stop a merge, and which a reviewer only needs to see."""

from __future__ import annotations

import re
from dataclasses import replace
from posixpath import dirname, splitext

from carrycheck.checks.carries import rules
from carrycheck.checks.carries.arguments import went_with_its_call
from carrycheck.checks.carries.outcomes import Outcome
from carrycheck.conventions.intent import says_removal
from carrycheck.conventions.roles import impact_of, is_governance, is_translation
from carrycheck.engine import signatures
from carrycheck.engine.books import Books
from carrycheck.engine.explain.overruled import has_dependency
from carrycheck.engine.explain.relocated import new_home
from carrycheck.engine.history.blame import Origin
from carrycheck.engine.ledger import Ledger
from carrycheck.engine.vocabulary import names_in
from carrycheck.languages.registry import OPAQUE
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import SIGNATURE, Fact, Kind, Noise, telling
from carrycheck.model.findings import Impact, Severity


def weighed(loss: Outcome, books: Books) -> Outcome:
    """A loss as what it is: the fork's own choice, a matter for a warning, or an error."""
    ledger, trees = loss.ledger, books.trees
    is_choice = loss.origin is Origin.SYNC_BRANCH or (loss.origin is Origin.TIDYING and not is_slip(loss, trees))
    if is_choice and not was_overwritten(loss, trees):
        return replace(
            loss, rule=rules.RETIRED, severity=Severity.NOTE if was_built_again(loss, trees) else Severity.WARNING
        )
    if note := why_harmless(loss):
        return replace(loss, severity=Severity.WARNING, note=note)
    if is_package_managers_doing(loss):
        return replace(loss, severity=Severity.WARNING, note="The package manager makes such changes by itself.")
    if is_unneeded(loss, trees):
        return replace(loss, severity=Severity.WARNING, note="It is private, and nothing in the head names it.")
    if was_packed(loss, trees):
        return replace(loss, severity=Severity.WARNING, note="The head has a compressed file of its name.")
    if not loss.author and was_only_behind(loss, trees):
        return replace(loss, severity=Severity.WARNING, note="No commit of the fork changed this file: it was behind.")
    if went_with_its_call(ledger, books):
        return replace(loss, severity=Severity.WARNING, note="Upstream removed the call that it was passed to.")
    if home := new_home(ledger, loss.facts, books):
        return replace(loss, note=f"Upstream moved the lines around it to {home.path}, where it now belongs.")
    if ledger.host_is_gone or went_with_its_type(loss, trees):
        note = "Upstream removed the code that held it, so it must be ported or given up."
        return replace(loss, severity=Severity.ERROR if needs_porting(loss, books) else Severity.WARNING, note=note)
    if loss.source.language.is_derived(loss.source.unit, loss.facts):
        return replace(loss, severity=Severity.WARNING, note="A schema is generated: restore its source first.")
    if leftover := ledger.track.leftover:
        return replace(loss, note=f"It is still in {leftover.path}, a copy of what upstream has moved away.")
    return loss


def was_overwritten(outcome: Outcome, trees: Trees) -> bool:
    """A vendoring tool wipes out a patch unasked, so its commit chose nothing unless it says so."""
    commit = outcome.cause and outcome.cause.commit
    return outcome.source.path in trees.unpatched and not (commit and says_removal(commit.subject))


def is_slip(outcome: Outcome, trees: Trees) -> bool:
    """Tidying up after a merge can take a carry out of upstream's code. In the fork's own code it is an edit."""
    track, path = outcome.ledger.track, outcome.source.path
    is_own_file = path in trees.head and path not in trees.upstream and path not in trees.old
    return impact_of(path) <= Impact.DEPLOYMENT and bool(track.upstream or not (track.head or is_own_file))


def was_built_again(outcome: Outcome, trees: Trees) -> bool:
    """A committed product of the build, whose name holds a hash or a version, and a new one of its kind beside it."""
    path = outcome.source.path
    if outcome.source.language is not OPAQUE or path in trees.head:
        return False
    new = (each for each in trees.folder(trees.head, dirname(path)) if each not in trees.base)
    return any(splitext(each)[1] == splitext(path)[1] for each in new)


def was_only_behind(outcome: Outcome, trees: Trees) -> bool:
    """The base took upstream's work piecemeal, and still has this file as of the last merge."""
    merged, path = trees.repo.merge_base(trees.old.commit, trees.base.commit), outcome.source.path
    if not merged or merged == trees.old.commit:
        return False
    return trees.repo.snapshot(merged).oid(path) == trees.base.oid(path)


def why_harmless(outcome: Outcome) -> str:
    """Why the loss changes no behaviour, if it does not."""
    path, facts = outcome.source.path, outcome.facts
    # A parameter does nothing but through its uses, and a test's arguments follow the signature that it calls.
    follows_callee = impact_of(path) is Impact.TESTS and not outcome.ledger.returned
    if is_translation(path):
        return "It is a translation, without which the text is shown in English."
    if impact_of(path) is Impact.DOCS or is_governance(path):
        return "The file is no part of the product."
    is_logged = any(fact.is_logging for fact in facts)  # A test for an error may guard nothing but that.
    rest = (fact for fact in facts if not (is_logged and fact.weak and fact.kind is Kind.BRANCH))
    if all(fact.kind is Kind.COMMENT or fact.is_logging or _is_message(fact) for fact in rest):
        return "It is only wording: a comment, a log line or the text of an error."
    if all(fact.kind is Kind.ARGUMENT and (fact.name == SIGNATURE or follows_callee) for fact in facts):
        return "It only follows a signature."
    before, head = outcome.source.unit, outcome.ledger.track.head
    tests = (fact for fact in facts if fact.weak and fact.kind is Kind.BRANCH)
    if head and sum(head.unit.shapes[fact.shape] >= before.shapes[fact.shape] for fact in tests) == len(facts):
        return "It is a test for an error, of which the head has as many."
    return "It only sizes, converts or copies a value." if all(fact.noise is Noise.IDLE for fact in facts) else ""


def is_unneeded(outcome: Outcome, trees: Trees) -> bool:
    """A private declaration that nothing in the head names. What its users lost is a finding of its own."""
    (path, name), language = outcome.source.address, outcome.source.language
    if outcome.is_whole and name == "_" and not any(fact.kind is Kind.CALL for fact in outcome.facts):
        return True  # It only asserts a type.
    is_loose = language.is_private(name) and not outcome.source.unit.is_registered
    if not (is_loose and outcome.is_whole and dirname(path) in trees.head.folders):
        return False
    word = re.compile(rb"\b%s\b" % name.encode())
    package = (each for each in trees.folder(trees.head, dirname(path)) if each.endswith(language.endings))
    return not any(word.search(trees.read(trees.head, each)) for each in package)


def was_packed(outcome: Outcome, trees: Trees) -> bool:
    path = outcome.source.path
    return path not in trees.head and any(path + ending in trees.head for ending in (".gz", ".br", ".zst", ".xz"))


def went_with_its_type(outcome: Outcome, trees: Trees) -> bool:
    """The fork had given a method to a type in a file that upstream has removed."""
    path, owner = outcome.source.path, outcome.source.unit.name.rpartition(".")[0]
    is_removed = path in trees.old and path not in trees.upstream and dirname(path) not in trees.upstream.folders
    return outcome.is_whole and is_removed and bool(owner and trees.find(trees.old, path, owner))


def is_package_managers_doing(outcome: Outcome) -> bool:
    """It writes some lines by itself, and raises a dependency, which only ever named a minimum."""
    raised, language = {each.fact for each in outcome.replacements if not each.is_downgrade}, outcome.source.language
    return all(language.is_managed(fact) or (fact in raised and language.is_dependency(fact)) for fact in outcome.facts)


def needs_porting(outcome: Outcome, books: Books) -> bool:
    """Of a carry whose surrounding code upstream removed: it did something of its own in the product.

    Where upstream gave up the whole folder, only a feature with a name of its own outlives that.
    """
    acts = any(fact.kind in (Kind.CALL, Kind.BRANCH) and not fact.noise for fact in outcome.facts)
    trees, path = books.trees, outcome.source.path
    is_wanted = dirname(path) in trees.upstream.folders or any(map(books.renames.is_unknown, names_in(outcome.facts)))
    return acts and impact_of(path) is Impact.PRODUCTION and is_wanted


def comes_back_to_effect(ledger: Ledger, facts: list[Fact], trees: Trees) -> bool:
    """A declaration that came back does nothing until something uses it, and that use is a finding of its own."""
    head = ledger.track.head
    if head and head.language.is_code and not ledger.track.base:
        runs = head.unit.name in set(head.language.entry_points) & set(head.language.anonymous)
        owner = trees.find(trees.head, head.path, head.unit.name.rpartition(".")[0])
        is_override = owner is not None and any(fact.key.startswith("base ") for fact in owner.unit.facts)
        return (runs and bool(head.unit.name or telling(facts))) or is_override or head.unit.is_registered
    # What only fills a parameter that came back is told where that parameter is used.
    forced = signatures.forced(facts, head, trees.base, trees) if head and head.language.is_code else ()
    rest = (fact for fact in facts if fact not in forced)
    return any(fact.kind is not Kind.DECLARATION and not fact.is_logging and fact.name != SIGNATURE for fact in rest)


def is_routine_omission(outcome: Outcome, trees: Trees) -> bool:
    """A way of leaving upstream's change out that forks choose as a rule, or that does no harm."""
    ledger, path = outcome.ledger, outcome.ledger.track.latest.path
    is_leftover = outcome.tree is trees.head
    # What upstream deleted whole only lies about, and its own CI and linter settings are not the fork's.
    if impact_of(path) is Impact.DOCS or (outcome.is_whole and (is_leftover or path.startswith("."))):
        return True
    if required := [fact for fact in outcome.facts if outcome.source.language.is_dependency(fact) and not fact.weak]:
        # An older version may lack a fix. A module that is absent altogether is unused, or the build says so.
        return not any(has_dependency(ledger.head, fact) for fact in required)
    is_wording = all(fact.is_logging or _is_message(fact) or fact.name == SIGNATURE for fact in outcome.facts)
    if is_wording or (ledger.written and not _does_work(outcome.facts)):
        return True
    # Where both sides changed a file, somebody chose. That weighs if the product gains nothing from upstream.
    is_contested = ledger.is_carried or trees.base.oid(path) != trees.old.oid(path)
    return is_contested and (impact_of(path) > Impact.DEPLOYMENT or is_leftover)


def is_resolution(ledger: Ledger, facts: list[Fact]) -> bool:
    """Resolving a conflict takes some new text, and so does fitting one side's code to the other's signatures."""
    if any(fact.kind is Kind.PERMISSION for fact in facts):
        return False
    track = ledger.track
    is_one_sides = track.latest.language.is_code and bool(track.base) != bool(track.upstream)
    is_fitting = all(fact.kind is Kind.ARGUMENT for fact in telling(facts)) or (is_one_sides and not _does_work(facts))
    return is_fitting or (ledger.is_carried and ledger.upstream != ledger.old)


def _does_work(facts: list[Fact]) -> bool:
    """More than the shape of code: which values it passes, returns and declares."""
    shaping = (Kind.ARGUMENT, Kind.EXIT, Kind.FIELD)
    return any(fact.kind not in shaping and not fact.noise for fact in telling(facts))


def _is_message(fact: Fact) -> bool:
    """The text or a value of a log line or an error, where the call itself is still there."""
    return fact.kind is Kind.ARGUMENT and fact.noise in (Noise.LOG, Noise.TEXT)

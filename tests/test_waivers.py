import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from carrycheck import config, waivers
from carrycheck.checks import Context
from carrycheck.checks.network.rules import POLICY_LOST
from carrycheck.config import writing
from carrycheck.config.model import Waiver
from carrycheck.errors import CarrycheckError
from carrycheck.findings import Finding, NotChecked, Report
from carrycheck.git.repository import Repository
from carrycheck.git.sync import Sync
from carrycheck.waivers import binding
from carrycheck.waivers.binding import unaccepted, with_facts

FINDING = POLICY_LOST.finding("deploy/a.yaml", "It is gone.", symbol=".items[*].name")
WAIVER = {"rule": "policy-lost", "match": ".items[*].name", "reason": "It was meant to go."}


def applied(fork, head, base=None, *, is_sync=True, results=(FINDING,), **context):
    """Rule, severity and whether it is waived, for each finding. By default the base has the same file."""
    files = [{"carries.yaml": yaml.safe_dump(each)} for each in (head if base is None else base, head)]
    revisions = fork.sync({"a": "1"}, base=files[0], upstream={"a": "2"}, head=files[1]).revisions
    with Repository(fork.path) as repo:
        trees = {name: repo.snapshot(sha) for name, sha in revisions.items() if is_sync or name == "head"}
        settings = config.load(trees["head"])
        waivers.validate(settings)
        found = waivers.apply(results, Context(Sync(repo, **trees), settings, **context))
    return [(each.rule, each.severity, each.waived) for each in found if isinstance(each, Finding)]


OPEN, WAIVED = ("policy-lost", "error", False), ("policy-lost", "error", True)
UNBOUND = ("waiver-unbound", "warning", False)
UNUSED = ("waiver-unused", "warning", False)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"waivers": [WAIVER]}, [WAIVED, UNBOUND]),
        ({"waivers": [WAIVER | {"match": "deploy/*"}]}, [WAIVED, UNBOUND]),
        ({"waivers": [WAIVER | {"until": "2999-01-01", "path": "deploy/a.yaml"}]}, [WAIVED, UNBOUND]),
        ({"waivers": [{"id": FINDING.id, "reason": "Fine."}]}, [WAIVED, UNBOUND]),
        ({"waivers": [WAIVER | {"match": ".items"}]}, [OPEN, UNUSED]),
        ({"waivers": [WAIVER | {"path": "b.yaml"}]}, [OPEN, UNUSED]),
        ({"waivers": [WAIVER | {"rule": "flow-open"}]}, [OPEN, UNUSED]),
        ({"waivers": [WAIVER | {"until": "2001-01-01"}]}, [OPEN, ("waiver-expired", "warning", False)]),
        ({"ignore": ["deploy/"]}, []),
        ({"ignore": ["*.yaml", "!a.yaml"]}, [OPEN]),
        ({"ignore": ["deploy/"], "waivers": [WAIVER]}, []),
        ({"rules": {"policy-lost": "note"}}, [("policy-lost", "note", False)]),
        ({"rules": {"policy-lost": "off"}}, []),
    ],
)
def test_settings_that_the_base_has_too(fork, settings, expected):
    assert applied(fork, settings) == expected


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ({}, {"waivers": [WAIVER]}, [WAIVED, ("waiver-added", "note", False)]),
        ({}, {"ignore": ["docs/"]}, [OPEN, ("gate-loosened", "warning", False)]),
        ({}, {"ignore": ["*"]}, [("gate-loosened", "error", False)]),
        ({"ignore": ["*.yaml", "!a.yaml"]}, {"ignore": ["*.yaml"]}, [("gate-loosened", "error", False)]),
        ({}, {"rules": {"policy-lost": "off"}}, [("gate-loosened", "error", False)]),
        ({"rules": {"flow-undecided": "error"}}, {}, [OPEN, ("gate-loosened", "warning", False)]),
        ({"ignore": ["docs/"]}, {"rules": {"flow-undecided": "error"}}, [OPEN]),
    ],
)
def test_settings_that_the_pull_request_brings(fork, base, head, expected):
    assert applied(fork, head, base) == expected


@pytest.mark.parametrize(
    "run", [{"is_sync": False}, {"only": ("declared",)}, {"results": [NotChecked("deploy/a.yaml", "It is missing.")]}]
)
def test_a_waiver_is_not_unused_where_nobody_looked(fork, run):
    assert applied(fork, {"waivers": [WAIVER | {"path": "deploy/a.yaml"}]}, **{"results": [], **run}) == []


@pytest.mark.parametrize("symbol", ["Guard", "Guard.Check"])
def test_a_waiver_by_name_tells_a_type_from_its_method(fork, symbol):
    old = "package app\n\nfunc Run() {}\n"
    own = "\ntype Guard struct{ token string }\n\nfunc (g Guard) Check() bool { return verify(g.token) }\n"
    stored = yaml.safe_dump({"waivers": [{"rule": "carry-lost", "match": symbol, "reason": "It was meant to go."}]})
    fork.sync({"a.go": old}, {"a.go": old + own}, {"NEWS": "1"}, head={"carries.yaml": stored})
    losses = {each.symbol: each.waived for each in fork.verify("carries").findings if each.rule == "carry-lost"}
    assert losses == {"Guard": False, "Guard.Check": False} | {symbol: True}


def test_an_unknown_rule_is_refused(fork):
    with pytest.raises(
        CarrycheckError, match=r"carries.yaml:2: unknown rule `policy-lots`. Did you mean `policy-lost`"
    ):
        applied(fork, {"rules": {"policy-lots": "note"}})


@given(st.text(), st.text(), st.sampled_from(["", "key"]))
def test_a_written_waiver_accepts_its_finding(path, symbol, key):
    finding, other = (
        with_facts(POLICY_LOST.finding(path, message, symbol=symbol, key=key))
        for message in ("One is gone.", "Two are.")
    )
    text = writing.block(
        {"waivers": [binding.written(binding.bound([finding], Report((finding,)), "Agreed.", most=4))]}
    )
    (waiver,) = config.parse("carries.yaml", text.encode()).waivers
    assert waivers.covers(waiver, finding) and not waivers.covers(waiver, other)


def test_a_fingerprint_outlasts_shifted_lines_and_new_commits():
    one, other = (POLICY_LOST.finding("a", f"Gone from a.yaml:{n} in {n}2f0c9a1e.", line=n) for n in (3, 40))
    assert with_facts(one).facts == with_facts(other).facts


def test_a_second_fault_in_the_evidence_is_not_accepted():
    one, both = (with_facts(POLICY_LOST.finding("a", "Rules are gone.", evidence=x)) for x in (["DNS"], ["DNS", "API"]))
    assert not unaccepted(one, [Waiver("", facts=both.facts)])
    assert len(unaccepted(both, [Waiver("", facts=one.facts)])) == 1


@pytest.mark.parametrize("facts", ["[]", "", "[zz]"])
def test_a_waiver_with_no_valid_facts_is_not_read_as_one_for_anything(facts):
    with pytest.raises(CarrycheckError, match=r"carries.yaml:2: .*`facts`"):
        config.parse("carries.yaml", f"waivers:\n- {{rule: a, match: b, reason: c, facts: {facts} }}".encode())

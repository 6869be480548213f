"""Every carried fact that the head lacks is reported or has one explanation, and every fact knows its bytes."""

import random
from collections import Counter

import pytest

from carrycheck.engine.level import NEW_TEXT, TABLE
from carrycheck.languages.registry import language_of
from carrycheck.model.facts import Kind, readable
from tests.support import carrycheck

STATEMENTS = (
    "step{n}(ctx, {n})",
    "c.Field{n} = {n}",
    'log.Info("step {n}")',
    "// about {n}",
    "if c.On{n} {{\nreturn err{n}\n}}",
    "v{n} := read{n}()\nuse{n}(v{n})",
)


def facts(path, text):
    return [fact for unit in language_of(path).outline(text.encode()).units.values() for fact in unit.facts]


def trees(chance):
    """Each piece is upstream's from the start, the fork's, or new upstream. The head loses, moves and rewrites some."""
    versions = [{"First": [], "Second": [], "yaml": []} for _ in range(4)]
    for n in range(24):
        home = chance.choice(["First", "Second", "yaml"])
        piece = f"key{n}: v1.{n}.0" if home == "yaml" else chance.choice(STATEMENTS).format(n=n)
        for tree in chance.choice([(0, 1, 2), (1,), (1,), (2,)]):
            versions[tree][home].append(piece)
        fate = chance.choice(["kept", "kept", "lost", "moved", "edited"])
        home = "Second" if (fate, home) == ("moved", "First") else home
        versions[3][home] += [] if fate == "lost" else [piece.replace(f"{n}", f"{n}0") if fate == "edited" else piece]
    for version in versions:
        settings = "".join(f"{line}\n" for line in ["name: app", *version.pop("yaml")])
        functions = ("\nfunc {}() {{\n{}\n}}\n".format(name, "\n".join(body)) for name, body in version.items())
        yield {"app.go": "package app\n" + "".join(functions), "values.yaml": settings}


@pytest.mark.parametrize("seed", range(20))
def test_missing_is_reported_plus_explained(fork, seed):
    versions = list(trees(random.Random(seed)))
    report = fork.sync(*versions).verify("carries", explain_all=True)
    old, base, _, head = (
        Counter(
            (path, name, readable(fact.key).strip())
            for path, text in files.items()
            for name, unit in language_of(path).outline(text.encode()).units.items()
            for fact in unit.facts
        )
        for files in versions
    )
    rows = [each for each in report.ledger if each.side == "missing"]
    once = {key for key in base - old - head if not any(key[2].startswith(each) for each in ("call log", "use"))}
    listed = Counter((each.path, each.symbol, each.fact) for each in rows)
    assert once
    assert {key: listed[key] for key in once} == dict.fromkeys(once, 1)
    names, ids = {each.name for each in (*TABLE, *NEW_TEXT)}, {finding.id for finding in report.findings}
    assert all(each.explanation in names if each.explanation else each.finding in ids for each in rows)


def test_the_ledger_says_why_a_line_was_not_reported(fork):
    def app(first, second):
        return {"app.go": f"package app\n\nfunc A() {{\n{first}\n}}\n\nfunc B() {{\n{second}\n}}\n"}

    fork.sync(
        app("B()", "work()"), app("guard(1)\nB()", "work()"), app("B()", "work(2)"), app("B()", "guard(1)\nwork(2)")
    )
    done = carrycheck("verify", *fork.flags, "--explain-all")
    assert "2 carried facts missing = 0 reported + 2 explained (2 moved)" in done.stdout
    assert "app.go:4  A  missing  call guard  moved: " in done.stdout


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_fact_knows_its_bytes(saved):
    files = {
        "a.go": 'package a\n\n// é\nfunc F() {\n\tif x.Ready("é") && y {\n\t\tsend(T{\n\t\t\tA: 1,\n\t\t})\n\t}\n}\n',
        "a.yaml": "é: 1\nspec:\n  size: 3\n",
        "Makefile": "all:\n\tgo build\n",
    }
    spans = {
        (fact.kind, data[fact.span.bytes_in(data)].decode().replace("\r", "").strip())
        for path, text in files.items()
        for data in [saved(text).encode()]
        for fact in facts(path, saved(text))
    }
    assert spans >= {
        (Kind.BRANCH, 'x.Ready("é")'),
        (Kind.BRANCH, "y"),
        (Kind.CALL, "send"),
        (Kind.ARGUMENT, "T{\n\t\t\tA: 1,\n\t\t}"),
        (Kind.ENTRY, "A: 1"),
        (Kind.VALUE, "é: 1"),
        (Kind.VALUE, "size: 3"),
        (Kind.LINE, "go build"),
    }

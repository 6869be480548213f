"""TOML, requirements files and package.json: by key, and by package within its group."""

import json

import pytest

from tests.support import shown


def project(*dependencies, more=""):
    return f'[project]\nname = "app"\ndependencies = {json.dumps(dependencies, indent=2)}\n{more}'


def lines(*dependencies):
    return "".join(f"{each}\n" for each in dependencies)


def package(**groups):
    return json.dumps({"name": "app", **groups}, indent=2) + "\n"


LOST = [("error", "carry-lost")]
# The old upstream, the base, upstream, the head, and what is found.
REQUIREMENTS = {
    "dropped": ("a", "a b", "a c", "a c", LOST),
    "spelled another way": ("a", "a My_Lib>=1.0", "a c", "my-lib>=1 a c", []),
    "a minimum back": ("a>=1", "a>=2.1", "a>=1 c", "a>=1 c", LOST),
    "overtaken": ("a>=1", "a>=2.1", "a>=2.10", "a>=2.10", []),
    "overtaken by less": ("a>=1", "a>=9", "a>=8", "a>=8", LOST),
    "a candidate of it": ("a==1", "a==2.0", "a==2.0rc1", "a==2.0rc1", LOST),
    "a later post-release": ("a==1", "a==2.0", "a==2.0.post1", "a==2.0.post1", []),
    "an epoch": ("a==1", "a==2024.1", "a==1!1.0", "a==1!1.0", []),
    "its cap went with a bump": ("a>=1", "a>=1,<3", "a>=2", "a>=2", LOST),
    "its cap is kept in a bump": ("a>=1", "a>=1,<3", "a>=2", "a<3,>=2", []),
    "an exclusion": ("a>=1", "a>=1,!=1.5", "a>=1.1", "a>=1.1", LOST),
    "an extra": ("a>=1", "a[fips]>=1", "a>=2", "a>=2", LOST),
    "its own source": ("a==1", "a@git+https://example.com/a", "a==2", "a==2", LOST),
    "upstream gave it up": ("a>=1 b", "a>=2 b", "b", "b", []),
    "only the sync gave it up": ("a>=1 b", "a>=2 b", "a>=1 b c", "b c", LOST),
    "twice": ("a", "a b==1", "a b==2", "a b==1 b==2", [("error", "carry-doubled")]),
}


@pytest.mark.parametrize(("path", "write"), [("pyproject.toml", project), ("requirements.txt", lines)])
@pytest.mark.parametrize("row", REQUIREMENTS.values(), ids=REQUIREMENTS)
def test_a_requirement(fork, path, write, row):
    report = fork.sync(*({path: write(*each.split())} for each in row[:4])).verify("carries")
    assert [each[:2] for each in shown(report)] == row[4]


TOOL = "[tool.app]\nport = 1\n"
POETRY = '[tool.poetry.dependencies]\npython = "^3.11"\n{}'
FILES = {
    "another group": (
        "pyproject.toml",
        project("a"),
        project("a", "b"),
        project("a", more='[dependency-groups]\ndev = ["b"]\n'),
        "the dependency b.",
    ),
    "another table": ("a.toml", TOOL, TOOL + "tls = true\n", TOOL + "[other]\ntls = true\n", ".tool.app.tls"),
    "dotted and inline": ("a.toml", TOOL, TOOL + "tls.on = 'x'\n", 'tool.app = { tls = { on = "x" }, port = 1 }\n', ""),
    "entries of a list of tables": (
        "a.toml",
        '[[i]]\nname = "a"\n',
        '[[i]]\nname = "a"\n[[i]]\nname = "b"\nurl = "u"\n',
        '[[i]]\nname = "b"\nurl = "u"\n[[i]]\nname = "a"\n',
        "",
    ),
    "a key twice": ("a.toml", TOOL, TOOL + "x = 1\n", TOOL + "x = 1\nx = 2\n", "the key x twice"),
    "a table twice": ("a.toml", TOOL, TOOL + "[b]\nx = 1\n", TOOL + "[b]\nx = 1\n[b]\ny = 1\n", "the key b twice"),
    "broken": ("a.toml", TOOL, TOOL + "x = [1]\n", TOOL + "x = [1\n", "no longer does"),
    "Poetry's extra": (
        "pyproject.toml",
        POETRY.format('a = "^1"\n'),
        POETRY.format('a = {version = "^1", extras = ["s3"]}\n'),
        POETRY.format('a = "^1"\n'),
        "a[s3]",
    ),
    "from Poetry to the standard": (
        "pyproject.toml",
        POETRY.format(""),
        POETRY.format('B = ">=1.0"\n'),
        project("b>=1", more=POETRY.format("")),
        "",
    ),
    "hashes and comments": ("requirements.txt", "a\n", "a\nb==1 \\\n  --hash=sha256:0\n", "b == 1  # for TLS\na\n", ""),
    "an index": ("requirements/base.in", "a\n", "--index-url=https://example.com\na\n", "a\n", "index-url"),
    "npm's other group": (
        "package.json",
        package(),
        package(dependencies={"b": "^1.0.0"}),
        package(devDependencies={"b": "^1.0.0"}),
        "the dependency b",
    ),
    "npm's override": (
        "package.json",
        package(),
        package(overrides={"b": {"c": "1.0.0"}}),
        package(),
        ".overrides.b.c",
    ),
    "npm's script": ("package.json", package(), package(scripts={"fips": "x"}), package(), ".scripts.fips"),
    "npm's newer one": (
        "package.json",
        package(),
        package(dependencies={"b": "^1.9.0"}),
        package(dependencies={"b": "^1.10.0"}),
        "",
    ),
    "a comma too many": ("package.json", package(), package(a=1), package(a=1).replace("1", "1,"), "not valid JSON"),
}


@pytest.mark.parametrize(("path", "old", "base", "head", "error"), FILES.values(), ids=FILES)
def test_a_file(fork, path, old, base, head, error):
    report = fork.sync({path: old}, {path: base}, {"NEWS": "1"}, {path: head}).verify("carries")
    errors = " ".join(each.message for each in report.findings if each.severity == "error")
    assert error in errors if error else not errors


@pytest.mark.parametrize(("home", "found"), [("requirements-dev.txt", LOST), ("pyproject.toml", [])])
def test_dependencies_in_another_file(fork, home, found):
    write = project if home.endswith(".toml") else lines
    upstream = {"requirements.txt": "a\n" if found else None, home: write("a")}
    fork.sync({"requirements.txt": "a\n"}, {"requirements.txt": "a\nb\nc\n"}, upstream, {home: write("a", "b", "c")})
    assert [each[:2] for each in shown(fork.verify("carries")) if each[1] != "new-divergence"] == found

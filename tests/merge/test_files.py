"""Each row is one text in which marks say who has which line, as in the tests of `restore`."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as some

from carrycheck.merge import files, succession
from carrycheck.merge.conflicts import conflicts_in, unmarked
from carrycheck.merge.files import Encoding
from tests.restore.test_script_repairs import versions


def merged(path, *texts, past=()):
    raw = [each if isinstance(each, bytes) else each.encode() for each in texts]
    pieces = files.merged(path, *map(files.plain, raw))
    return Encoding.merged(*raw).written(succession.settled(pieces, raw[0], lambda: map(str.encode, past))[0])


RESOLVED = {
    "one more flag of each side.go": """
        . package a
        .
        . func f() {
        . \tif ctx.IsSet(port) {
        . \t\tcfg.Port = ctx.Int(port)
        . \t}
        > \tif ctx.IsSet(host) {
        > \t\tcfg.Host = ctx.String(host)
        > \t}
        + \tif ctx.IsSet(fips) {
        + \t\tcfg.FIPS = ctx.Bool(fips)
        + \t}
        . }
        """,
    "one more option of each side.py": """
        . def options(group):
        .     group.add_argument("--port")
        >     group.add_argument("--host")
        +     group.add_argument("--fips")
        """,
    "an image that both raised, they further.yaml": """
        ! image: app.io/app:v1.29.0
        ~ image: app.io/app:v1.30.0
        ^ image: app.io/app:v1.31.1
        = image: app.io/app:v1.31.1
        """,
    "a time stamp.yaml": """
        ! createdAt: "2026-08-10T17:44:17Z"
        ~ createdAt: "2026-08-20T09:00:01Z"
        ^ createdAt: "2026-08-15T23:10:59Z"
        = createdAt: "2026-08-20T09:00:01Z"
        """,
    "an action that both raised, we further.yaml": """
        ! uses: actions/checkout@1111111111111111111111111111111111111111 # v4.1.1
        ~ uses: actions/checkout@2222222222222222222222222222222222222222 # v4.10.0
        ^ uses: actions/checkout@3333333333333333333333333333333333333333 # v4.2.0
        = uses: actions/checkout@2222222222222222222222222222222222222222 # v4.10.0
        """,
    "their new function, which we have with more.go": """
        . package a
        ~
        ~ func f() {
        ~ \topen(a, fips, b)
        ~ \taudit()
        ~ }
        ^
        ^ func f() {
        ^ \topen(a, b)
        ^ }
        =
        = func f() {
        = \topen(a, fips, b)
        = \taudit()
        = }
        """,
    "a licence above their first import.py": """
        . #!/usr/bin/env python
        . # SPDX-License-Identifier: MIT
        > import abc
        + import ast
        ! from os import path
        ~ from os import path, sep
        ^ from os import path
        = from os import path, sep
        """,
    "a licence above a first import of each side.ts": """
        . /* Licensed to all. */
        .
        > import b from "b";
        + import a from "a";
        . import c from "c";
        """,
    "our comment above a setting that they deleted.yaml": """
        . port: 80
        .
        + # mirror: none
        +
        < # Whether to cache.
        < cache: true
        <
        . debug: false
        """,
    "a key that we quoted and they changed.ts": """
        . const classes = {
        !   wide: false,
        ~   "wide": false,
        ^   wide: true,
        =   "wide": true,
        . };
        """,
    "our table in an entry, and their next entry.toml": """
        . [[bin]]
        . name = "one"
        +
        + [bin.env]
        + mode = "fips"
        >
        > [[bin]]
        > name = "two"
        """,
    "an argument of a call that we wrapped.py": """
        ! result = post(out)
        ~ result = redact(post(out))
        ^ result = post(out, args)
        = result = redact(post(out, args))
        """,
    "an argument of a call that they chained.ts": """
        ! const rows = query(table);
        ~ const rows = query(table, tenant);
        ^ const rows = query(table).limit(9);
        = const rows = query(table, tenant).limit(9);
        """,
    "a call that we wrapped and edited.py": """
        ! result = post(out, retries, timeout)
        ~ result = redact(post(safe, retries, timeout))
        ^ result = post(out, retries, timeout, args)
        = result = redact(post(safe, retries, timeout, args))
        """,
    "a callee that we renamed.py": """
        ! send(encode(rows))
        ~ upload(encode(rows))
        ^ send(encode(rows), limit)
        = upload(encode(rows), limit)
        """,
    "a branch that we put under another.py": """
        ! if ready(pod):
        !     start(pod, name)
        ~ if allowed:
        ~     if ready(pod):
        ~         start(pod, name)
        ^ if ready(pod):
        ^     wait()
        ^     start(pod, name)
        = if allowed:
        =     if ready(pod):
        =         wait()
        =         start(pod, name)
        """,
    "an operand of a condition that we extended.py": """
        ! ok = ready and fresh
        ~ ok = ready and fresh and allowed
        ^ ok = ready and recent
        = ok = ready and recent and allowed
        """,
    "a statement before their new guard.py": """
        . def f():
        !     start()
        ~     audit()
        ~     start()
        ^     if ready:
        ^         start()
        =     audit()
        =     if ready:
        =         start()
        """,
    "an argument that both added, beside a changed one.py": """
        ! fetch("old", limit)
        ~ fetch(ctx, "ours", limit)
        ^ fetch(ctx, "old", limit)
        = fetch(ctx, "ours", limit)
        """,
    "arguments that are alike.py": """
        ! draw(0, 0)
        ~ draw(0, 1)
        ^ draw(2, 0)
        = draw(2, 1)
        """,
    "a short statement that both added, beside a new guard.py": """
        ! start()
        ~ lock()
        ~ start()
        ^ lock()
        ^ if ready:
        ^     start(now)
        = lock()
        = if ready:
        =     start(now)
        """,
    "an entry that both added, beside a changed one.yaml": """
        . hosts:
        ! - old
        ~ - shared
        ~ - ours
        ^ - shared
        ^ - old
        = - shared
        = - ours
        """,
    "flags at the end of a list.yaml": """
        ! args: [serve, --port=1]
        ~ args: [serve, --port=1, --cert, /tls]
        ^ args: [serve, --port=1, --verbose]
        = args: [serve, --port=1, --verbose, --cert, /tls]
        """,
    "flags at one place of a command.sh": """
        ! go build ./cmd
        ~ go build -tags fips ./cmd
        ^ go build -trimpath ./cmd
        = go build -trimpath -tags fips ./cmd
        """,
    "lines that they moved.py": """
        . def run(c):
        !     prepare(c, "disk")
        !     connect(c, "plain")
        ~     prepare(c, "disk")
        ~     connect(c, "secure")
        .     first(c)
        .     second(c)
        .     third(c)
        ^     prepare(c, "disk")
        ^     connect(c, "plain")
        =     prepare(c, "disk")
        =     connect(c, "secure")
        .     last(c)
        """,
    "a statement that they moved into a block.go": """
        . package a
        . func f() {
        !   err = server.Listen()
        !   if err != nil {
        !       stop(err, "no port")
        !   }
        ~   err = server.ListenTLS("cert", "key")
        ~   if err != nil {
        ~       stop(err, "no port")
        ~   }
        ^   go func() {
        ^       err = server.Listen()
        ^       if err != nil {
        ^           stop(err, "no port")
        ^       }
        ^   }()
        =   go func() {
        =       err = server.ListenTLS("cert", "key")
        =       if err != nil {
        =           stop(err, "no port")
        =       }
        =   }()
        . }
        """,
    "arguments.go": """
        . package a
        . func f() {
        !   dial(c, "http")
        ~   dial(c, "https")
        ^   dial(ctx, c, "http")
        =   dial(ctx, c, "https")
        . }
        """,
    "imports, fields, keys and functions.go": """
        . package a
        . import (
        .   "a"
        >   "b"
        +   "c"
        . )
        . type T struct {
        >   Theirs int
        +   Ours int
        . }
        . var t = T{
        >   Theirs: 1,
        +   Ours: 2,
        . }
        > func theirs() {}
        + func ours() {}
        """,
    "a comment beside a change.go": """
        . package a
        . func f() {
        .   one()
        <   two()
        >   three(1)
        !   four() // Old.
        ~   four() // Ours.
        ^   four(4) // Old.
        =   four(4) // Ours.
        . }
        """,
    "a block around what upstream changed.py": """
        . def f():
        .     one()
        !     send(a)
        +     if ok:
        ~         send(a)
        ^     send(a, b)
        =         send(a, b)
        .     two()
        """,
    "a patch that upstream took, and extended.py": """
        . def f():
        .     one()
        ~     check(a)
        >     check(a)
        >     more(a)
        """,
    "keywords and names.py": """
        ! from a import b
        ~ from a import b, c
        ^ from a import b, d
        = from a import b, c, d
        . get(
        .     url,
        >     stream=True,
        +     verify=ca,
        . )
        """,
    "members and attributes.tsx": """
        . interface A {
        .   a: string;
        >   b: string;
        +   c: string;
        . }
        ! const x = <A a="1" />;
        ~ const x = <A a="1" ours="2" />;
        ^ const x = <A a="2" />;
        = const x = <A a="2" ours="2" />;
        """,
    "keys and named entries.yaml": """
        . env:
        . - name: A
        -   value: old
        +   value: ours # Why.
        > - name: B
        >   value: b
        + - name: C
        +   value: c
        > theirs: 1
        + ours: 1
        """,
    "commas.json": """
        . {
        !   "a": 1
        ~   "a": 1,
        ^   "a": 1,
        ^   "b": 2
        =   "a": 1,
        =   "b": 2,
        +   "c": 3
        . }
        """,
    "tables.toml": """
        . [a]
        > x = 1
        + y = 2
        > [b]
        + [c]
        """,
    "go.mod": """
        . module m
        . require (
        !   a.io/a v1.0.0
        ~   a.io/a v1.3.0
        ^   a.io/a v1.2.0
        =   a.io/a v1.3.0
        >   a.io/b v1.0.0
        +   a.io/c v1.0.0
        . )
        """,
    "Dockerfile": """
        ! FROM golang:1.22 AS build
        ~ FROM --platform=x golang:1.22 AS build
        ^ FROM golang:1.22 AS builder
        = FROM --platform=x golang:1.22 AS builder
        - RUN make
        + RUN make fips
        """,
    "Makefile": """
        . all:
        . \tbuild
        > vet:
        > \tgo vet
        + sign:
        + \tcosign
        """,
    ".gitignore": """
        . bin
        > theirs
        + ours
        """,
}


@pytest.mark.parametrize("path", RESOLVED)
def test_it_is_resolved(path):
    *texts, right = versions(RESOLVED[path])
    assert merged(path, *texts).decode() == right


GO = "package a\n\nfunc f() {{\n\tone()\n{}\ttwo()\n}}\n"
# The path, a frame, and what the old upstream, the fork and upstream have in it. That is all that the conflict holds.
CONFLICTS = {
    "two middlewares": ("a.go", GO.replace("one()", "r.Use(a)"), "", "\tr.Use(b)\n", "\tr.Use(c)\n"),
    "one quantity": ("a.go", GO, "\tg(p.Giga)\n", "\tg(p.One)\n", "\tg(p.Giga / 1000)\n"),
    "a line of which a part merges": ("a.go", GO, "\tg(a, 1)\n", "\tg(b, 2)\n", "\tg(a, 3)\n"),
    "a number and its unit": ("a.go", GO, "\tg(5 * Second)\n", "\tg(30 * Second)\n", "\tg(5 * Minute)\n"),
    "a switch and its key": ("a.go", GO, "\tg(O{Open: true})\n", "\tg(O{Open: false})\n", "\tg(O{Shut: true})\n"),
    "a switch and its callee": ("a.go", GO, "\tallow(a, true)\n", "\tallow(a, false)\n", "\tdeny(a, true)\n"),
    "one of like arguments": ("a.go", GO, "\tg(a, nil, b)\n", "\tg(a, log, b)\n", "\tg(a, nil, nil, b)\n"),
    "a ratio": ("a.yaml", "{}", "ratio: 0.5\n", "ratio: 0.6\n", "ratio: 0.7\n"),
    "a version held back": ("a.yaml", "{}", "tag: v1.5.0\n", "tag: v1.4.0\n", "tag: v1.6.0\n"),
    "a version of our own": ("a.yaml", "{}", "tag: v1.5.0\n", "tag: v1.5.0-fips\n", "tag: v1.6.0\n"),
    "our build of a version": ("a.yaml", "{}", "tag: v1.5.0\n", "tag: v1.5.0-2\n", "tag: v1.6.0\n"),
    "one value": ("a.go", GO, "\tn := 1\n", "\tn := 2\n", "\tn := 3\n"),
    "two statements at one place": ("a.go", GO, "", "\tlock()\n", "\tsend()\n"),
    "two arguments at one place": ("a.go", GO, "\tg(a)\n", "\tg(a, b)\n", "\tg(a, c)\n"),
    "one word in two roles": ("a.go", GO, "\tg(a.L, k)\n", "\tg(h.F(c.L, a.X), k)\n", "\tg(c.L, k)\n"),
    "two wrappers": ("a.go", GO, "\tn := g(a)\n", "\tn := h(g(a))\n", "\tn := k(g(a))\n"),
    "and with or": ("a.go", GO, "\tn := a && b\n", "\tn := a && b || c\n", "\tn := d && a && b\n"),
    "a guard under or": ("a.go", GO, "\tn := a && b\n", "\tn := z && a && b\n", "\tn := a || b\n"),
    "an operand less": ("a.go", GO, "\tn := a && b && c\n", "\tn := a && b\n", "\tn := a && b || c\n"),
    "a wrapper less": ("a.go", GO, "\tn := f(g(x))\n", "\tn := g(x)\n", "\tn := f(g(x), y)\n"),
    "one wrapper on both sides": ("a.go", GO, "\tn := a || b\n", "\tn := (a || b) && t\n", "\tn := (a || c) && t\n"),
    "changed and deleted": ("a.go", GO, "\tg(a, b)\n", "\tg(a, c)\n", ""),
    "two words at one place": ("Makefile", "{}A = 1\n", "R ?=\n", "R ?= a.io\n", "R ?= b.io\n"),
    "one flag": ("a.sh", "{}", "go test\n", "go test -tags a\n", "go test -tags b\n"),
    "one key": ("a.yaml", "a:\n  b: 1\n{}", "", "  c: 1\n", "  c: 2\n"),
    "one key renamed twice": ("a.yaml", "a: 1\n{}", "port: 80\n", "listen: 80\n", "http:\n  port: 80\n"),
    "one image": ("Dockerfile", "{}RUN a\n", "FROM go:1\n", "FROM ubi/go:1\n", "FROM go:2\n"),
    "a build constraint": ("a.go", "{}\npackage a\n", "//go:build a\n", "//go:build b\n", "//go:build c\n"),
    "another source of one volume": ("a.yaml", "- name: a\n{}", "  emptyDir: {}\n", "  secret: s\n", "  nfs: n\n"),
    "two steps": ("a.yaml", "steps:\n- run: a\n{}- run: z\n", "", "- run: ours\n", "- uses: theirs\n"),
}


@pytest.mark.parametrize(("path", "frame", "old", "ours", "theirs"), CONFLICTS.values(), ids=CONFLICTS)
def test_a_conflict_is_as_small_as_it_can_be(path, frame, old, ours, theirs):
    marked = f"<<<<<<< fork\n{ours}||||||| old upstream\n{old}=======\n{theirs}>>>>>>> upstream\n"
    assert merged(path, *map(frame.format, (old, ours, theirs))).decode() == frame.format(marked)


ARMS = {
    "a.go": (
        GO,
        "\tif {} {{\n\t\t{}\n\t}}",
        " else {{\n\t\t{}\n\t}}\n",
        " else if {} {{\n\t\t{}\n\t}}\n",
        "!",
        "\n\t\t",
    ),
    "a.py": (
        "def f():\n{}",
        "    if {}:\n        {}\n",
        "    else:\n        {}\n",
        "    elif {}:\n        {}\n",
        "not ",
        "\n        ",
    ),
    "a.ts": ("{}", "if ({}) {{\n  {};\n}}", " else {{\n  {};\n}}\n", " else if ({}) {{\n  {};\n}}\n", "!", ";\n  "),
}


@pytest.mark.parametrize("path", ARMS)
@pytest.mark.parametrize("edit", ["turned round", "swapped", "removed", "only negated"])
def test_a_statement_does_not_land_in_another_arm(path, edit):
    frame, first, otherwise, further, negation, gap = ARMS[path]
    yes, no = "reply(w, 200)", "reply(w, 403)"
    rest = further.format("isGuest", no) if edit in ("swapped", "removed") else otherwise.format(no)
    theirs = {
        "turned round": first.format(f"{negation}isAdmin", no) + otherwise.format(yes),
        "swapped": first.format("isGuest", no) + further.format("isAdmin", yes),
        "removed": first.format("isGuest", no).rstrip() + "\n",
        "only negated": first.format(f"{negation}isAdmin", yes) + rest,
    }[edit]
    old, ours = (first.format("isAdmin", each) + rest for each in (yes, f"{yes}{gap}grant()"))
    assert (b"<<<<<<<" in merged(path, *map(frame.format, (old, ours, theirs)))) == (edit != "only negated")


LISTS = {
    "a.yaml": lambda words: "args:\n" + "".join(f"- {each}\n" for each in words),
    "b.yaml": lambda words: f"args: [{', '.join(words)}]\n",
    "a.py": lambda words: f"run({words})\n",
    "a.go": lambda words: GO.format(f"\trun({str(words)[1:-1]})\n".replace("'", '"')),
}
# The old upstream's command line, the fork's, upstream's, and the merged one if there is one.
COMMAND_LINES = [
    ("-v 2", "-v 2 --fips true", "-v 2 --tls true", "-v 2 --tls true --fips true"),
    ("-v 2 --wait 30", "-v 2 --wait 90", "-v 4 --wait 30", "-v 4 --wait 90"),
    ("-v 2 --wait 30", "-v 2 --wait 90", "-v 2 --retries 30", ""),
    ("--lead serve", "--lead --fips serve", "--lead --tls serve", ""),
]


@pytest.mark.parametrize("path", LISTS)
@pytest.mark.parametrize("lines", COMMAND_LINES)
def test_a_value_stays_with_its_flag(path, lines):
    *texts, right = (LISTS[path](each.split()) for each in lines)
    result = merged(path, *texts).decode()
    assert result == right if lines[-1] else "<<<<<<<" in result


CASES = {
    "a.go": "package a\n\nfunc f() {{\n\tswitch kind {{\n\tcase {}:\n\t\tsend(r, to){}\n\t}}\n}}\n",
    "a.py": "match kind:\n    case {}:\n        send(r, to){}\n",
    "b.py": "try:\n    load()\nexcept {}:\n    send(r, to){}\n",
    "a.ts": "switch (kind) {{\n  case {}:\n    send(r, to){}\n}}\n",
}


@pytest.mark.parametrize("path", CASES)
@pytest.mark.parametrize(("label", "is_conflict"), [("kinds.Job", True), ("api.Pod", False)])
def test_an_edit_does_not_land_under_another_case(path, label, is_conflict):
    texts = (CASES[path].format(*each) for each in (("kinds.Pod", ""), ("kinds.Pod", ".audit()"), (label, "")))
    assert (b"<<<<<<<" in merged(path, *texts)) == is_conflict


@pytest.mark.parametrize(("resources", "is_conflict"), [("pods, secrets", True), ("pods", False)])
def test_a_rule_grants_nothing_that_neither_side_did(resources, is_conflict):
    rule = "rules:\n- resources: [{}]\n  verbs: [{}]\n".format
    texts = rule("pods", "get"), rule("pods", "get, delete"), rule(resources, "list, get")
    assert (b"<<<<<<<" in merged("role.yaml", *texts)) == is_conflict


@pytest.mark.parametrize("step", [1, -1])
def test_one_replacement_in_a_block_and_on_its_own_line(step):
    module, new = "module a\n\nreplace (\n\tx.io/a => x.io/a v1.0.0\n{})\n{}".format, "x.io/b => x.io/b v1.0.0\n"
    ours, theirs = (module(f"\t{new}", ""), module("", f"replace {new}"))[::step]
    assert merged("go.mod", module("", ""), ours, theirs).decode() == theirs


def test_two_early_exits_are_no_series():
    check = "\tif c.{} {{\n\t\treturn\n\t}}\n".format
    texts = (GO.format(check("A") + each) for each in ("", check("B"), check("C")))
    assert conflicts_in(unmarked(merged("a.go", *texts)))


@pytest.mark.parametrize(
    ("past", "is_resolved"),
    [(["slow", "safe"], True), (["safe"], False), (["slow", "fast", "safe"], False), (["safe", "slow", "safe"], False)],
    ids=["it went on from ours", "it never had ours", "it took ours back", "it went back to its own"],
)
def test_upstreams_line_wins_only_where_it_went_on_from_the_forks(past, is_resolved):
    text = "reconciliationMode: {}\n".format
    result = merged("a.yaml", *map(text, ("fast", "slow", "safe")), past=list(map(text, past)))
    assert (result.decode() == text("safe")) == is_resolved


FIRST = {
    "a.go": ("package a\n\n{}func f() {{}}\n", 'import (\n\t"os"\n)\n\n', "const a = 1\n\n"),
    "a.py": ("{}def f():\n    pass\n", "from __future__ import annotations\n", "import os\n"),
    "a.ts": ("{}function f() {{}}\n", '"use client";\n', 'import a from "a";\n'),
    "a.toml": ("{}[b]\nx = 1\n", "k = 1\n", "[a]\ny = 1\n"),
    "Dockerfile": ("{}FROM a\n", "ARG V=1\n", "FROM b AS c\nRUN x\n"),
    "a.md": ("# A\n- x\n{}", "- y\n", "\n# B\n- z\n"),
}


@pytest.mark.parametrize("path", FIRST)
def test_what_must_stand_first_does_whichever_side_added_it(path):
    frame, first, second = FIRST[path]
    for sides in ((first, second), (second, first)):
        assert merged(path, *map(frame.format, ("", *sides))).decode() == frame.format(first + second)


def test_blank_lines_and_comments_make_no_conflict():
    texts = "\t// Old.\n\tg()\n\th()\n", "\n\t// Ours.\n\tg()\n\n\th()\n", "\t// Theirs.\n\tg(1)\n"
    assert merged("a.go", *map(GO.format, texts)).decode() == GO.format("\t// Theirs.\n\t// Ours.\n\tg(1)\n")


def test_comments_that_both_put_at_the_top_stay_on_their_own_lines():
    texts = (f"{top}package a\n" for top in ("", "// Ours.\n\n", "// Theirs.\n\n"))
    assert merged("a.go", *texts) == b"// Theirs.\n// Ours.\n\npackage a\n"


def test_a_comment_outlives_the_last_setting_of_its_file():
    texts = "a: 1\n\nb: 2\n", "a: 1\n\n# c: 3\n\nb: 2\n", "a: 1\n"
    assert merged("a.yaml", *texts) == b"a: 1\n\n# c: 3\n"


def test_one_sides_package_is_not_joined_to_the_others_function():
    texts = (f"package a\n\nvar set = {call}(3)\n" for call in ("factory.Random", "types.Random", "factory.Set"))
    assert conflicts_in(unmarked(merged("a.go", *texts)))


MOVED_AND_DELETED = {
    "a.sh": ("run --one --two --three\n", "run --two --three --one\n", "run --two --three\n"),
    "Makefile": ("ONE = 1\nTWO = 2\nSIX = 6\n", "TWO = 2\nSIX = 6\nONE = 1\n", "TWO = 2\nSIX = 6\n"),
    "a.py": ("import os\nimport cuda\n", "import os\n\nif os.name:\n    import cuda\n", "import os\n"),
    "requirements.txt": ("nose\nmock\n", "nose\nmock; python_version < '3'\n", "nose\n"),
}


@pytest.mark.parametrize("path", MOVED_AND_DELETED)
def test_what_one_side_moved_and_the_other_deleted_is_a_conflict(path):
    old, *sides = MOVED_AND_DELETED[path]
    assert all(conflicts_in(unmarked(merged(path, old, *each))) for each in (sides, sides[::-1]))


def test_line_ends_and_a_byte_order_mark_stay():
    texts = (f"\ufeffa: {a}\r\nb: {b}" for a, b in ((1, 1), (2, 1), (1, 2)))
    assert merged("a.yaml", *texts).decode() == "\ufeffa: 2\r\nb: 2"


# For each language, a file from some entries. An entry is a key and a value.
WRITERS = {
    "a.go": lambda rows: "package a\n\nfunc f() {\n" + "".join(f"\t{k}(c, {v})\n" for k, v in rows) + "}\n",
    "b.go": lambda rows: "package a\n\nvar t = T{" + ", ".join(f"{k}: {v}" for k, v in rows) + "}\n",
    "a.py": lambda rows: "class A:\n    x = 1\n" + "".join(f"\n    def {k}(self):\n        {v}()\n" for k, v in rows),
    "a.ts": lambda rows: "const a = {\n" + "".join(f"  {k}: {v}, // Note.\n" for k, v in rows) + "};\n",
    "a.yaml": lambda rows: "env:\n- name: a\n" + "".join(f"- name: {k}\n  value: {v}\n" for k, v in rows),
    "a.json": lambda rows: "{\n" + ",\n".join(f'  "{k}": "{v}"' for k, v in rows) + "\n}\n",
    "a.toml": lambda rows: "[a]\n" + "".join(f'{k} = "{v}"\n' for k, v in rows),
    "Makefile": lambda rows: "".join(f"{k}:\n\trun {v}\n\n" for k, v in rows),
    "a.sh": lambda rows: "".join(f"{k} --flag {v}\n" for k, v in rows),
}
OLD = [(f"key{n}", f"old{n}") for n in range(5)]
EDITS = some.lists(some.tuples(some.sampled_from(("add", "change", "delete")), some.integers(0, 5)), max_size=3)


def edited(edits, who):
    rows = list(OLD)
    for number, (what, at) in enumerate(edits):
        word = f"{who}{number}"
        new = {"add": [(f"{word}key", word), *rows[at : at + 1]], "change": [(k, word) for k, _ in rows[at : at + 1]]}
        rows[at : at + 1] = new.get(what, [])
    return rows


@pytest.mark.parametrize("path", WRITERS)
@given(ours=EDITS, theirs=EDITS)
def test_no_word_of_either_side_is_lost(path, ours, theirs):
    old, ours, theirs = map(WRITERS[path], (OLD, edited(ours, "ours"), edited(theirs, "theirs")))
    for trio in ((old, ours, ours), (old, ours, old), (old, old, ours)):
        assert merged(path, *trio).decode() == ours
    result = merged(path, old, ours, theirs)
    added = re.findall(r"(?:ours|theirs)\d\w*", ours + theirs)
    assert sorted(re.findall(r"(?:ours|theirs)\d\w*", result.decode())) == sorted(added) or (
        conflicts_in(unmarked(result)) and set(added) <= set(re.findall(r"\w+", result.decode()))
    )
    assert conflicts_in(unmarked(result)) or not files.fault(path, result, [ours.encode(), theirs.encode()])

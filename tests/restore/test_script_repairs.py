"""Repairs of Python, TypeScript and their manifests. Each row is one text in which marks say who has which line."""

from textwrap import dedent

import pytest

from tests.restore.test_repairs import restored


def versions(text):
    """The old upstream, the base, upstream and the right result.

    `+` marks a line that the fork added and `-` one that it removed, `>` and `<` the same for upstream, and `=` a line
    that only the result has, in place of those marked `~` (the fork's) and `^` (upstream's) and `!` (the old one).
    """
    lines = [(line[:1], line[2:]) for line in dedent(text).strip("\n").split("\n")]
    return ["".join(f"{line}\n" for mark, line in lines if mark in marks) for marks in (".-<!", ".+<~", ".->^", ".+>=")]


ROWS = {
    "a call and its import.py": """
        . import os
        + import ssl
        .
        .
        . def run(c):
        >     start(c)
        .     load(os.x)
        +     ssl.wrap(c)
        .     serve(c)
        """,
    "a name in an import that upstream changed.py": """
        ! from auth import a
        ~ from auth import a, check
        ^ from auth import a, z
        = from auth import a, check, z
        .
        .
        . def run(c):
        +     check(c)
        .     a(c)
        >     z(c)
        """,
    "the first import of a file.py": '''
        . """Runs."""
        .
        + import ssl
        +
        +
        . def run(c):
        +     ssl.wrap(c)
        .     serve(c)
        >     stop(c)
        ''',
    "a decorator.py": """
        > def new():
        >     pass
        >
        >
        . @route("/")
        + @login(
        +     role="admin",
        + )
        . def run(c):
        .     serve(c)
        """,
    "a first decorator of a method.py": """
        . class A:
        .     x = 1
        .
        +     @login
        .     def run(self):
        .         serve(self)
        >         stop(self)
        """,
    "an arm.py": """
        . def run(c):
        .     if c.a:
        .         one()
        >         more()
        +     elif c.b:
        +         own()
        .     else:
        .         two()
        """,
    "a handler.py": """
        . def run(c):
        .     try:
        .         one()
        >         more()
        +     except Busy:
        +         wait()
        .     except Exception:
        .         two()
        """,
    "a block around a statement.py": """
        . def run(c):
        >     start()
        .     one()
        -     send(c)
        +     if c.consent:
        +         send(c)
        """,
    "a keyword beside upstream's.py": """
        . def run(c):
        !     get(c.url, stream=True)
        ~     get(c.url, stream=True, verify=c.ca)
        ^     get(c.address, stream=True)
        =     get(c.address, stream=True, verify=c.ca)
        """,
    "a string of several lines.py": '''
        . def run(c):
        >     start()
        .     one()
        +     query("""
        + select 1
        +
        +   from a
        + """)
        .     two()
        ''',
    "two methods, an attribute and a call.py": """
        . class A:
        .     x = 1
        +     tls = True
        .
        .     def run(self):
        +         self.check()
        .         serve(self)
        +
        +     def check(self):
        +         verify(self)
        +
        +     def close(self):
        +         revoke(self)
        .
        .     def stop(self):
        .         halt()
        >         flush()
        """,
    "a class.py": """
        . def run():
        .     one()
        >     two()
        +
        +
        + @dataclass
        + class Own:
        +     x: int
        +
        +     def go(self):
        +         work(self)
        """,
    "an element and its import.tsx": """
        . import { Panel } from './ui';
        + import Banner from './Banner';
        .
        . export const Page = () => (
        .   <Panel>
        +     <Banner
        +       text="ours"
        +     />
        .     <Title />
        >     <Footer />
        .   </Panel>
        . );
        """,
    "imports that upstream no longer needs.py": """
        . import os
        ! from functools import cache, wraps
        ~ from functools import cache, wraps
        ^ from functools import wraps
        = from functools import cache, wraps
        < import ssl
        = import ssl
        .
        .
        . def run(c):
        .     wraps(os.x)
        +     ssl.wrap(cache(c))
        .     serve(c)
        """,
    "a class whose methods have no separators.ts": """
        . export class A {
        .   size = 1;
        .
        .   one() {
        >     start();
        .     open();
        +     audit();
        .   }
        .
        .   two() {}
        .
        .   three() {}
        . }
        """,
    "a wrapper.tsx": """
        - import { Panel } from './ui';
        + import { Admin, Panel } from './ui';
        .
        . export const Page = () => (
        .   <Panel>
        >     <Header />
        .     <Title />
        -     <Delete />
        +     <Admin>
        +       <Delete />
        +     </Admin>
        .   </Panel>
        . );
        """,
    "await and a branch.ts": """
        . export async function run(c) {
        >   start();
        .   open(c);
        -   flush(c);
        +   await flush(c);
        +   if (!c.ok) {
        +     throw new Error('no');
        +   }
        .   serve(c);
        . }
        """,
    "a field.ts": """
        . interface User {
        >   id: string;
        .   name: string;
        +   /**
        +    * Ours.
        +    */
        +   team?: string;
        . }
        """,
    "a test in its suite.test.ts": """
        . describe('a', () => {
        .   it('one', () => {
        .     one();
        >     more();
        .   });
        +
        +   it('ours', () => {
        +     own();
        +   });
        . });
        """,
    "a dependency, a key and a table.toml": """
        . [project]
        . dependencies = [
        <   "a>=1",
        >   "a>=2",
        +   "truststore",
        .   "z",
        . ]
        + fips = true
        +
        + [tool.own]
        + x = 1
        """,
    "a dependency on one line.toml": """
        . [project]
        ! dependencies = ["a>=1", "z"]
        ~ dependencies = ["a>=1", "z", "truststore"]
        ^ dependencies = ["a>=2", "z"]
        = dependencies = ["a>=2", "z", "truststore"]
        """,
    "some/requirements.txt": """
        - a>=1
        + a>=1.5
        . b
        + own==1 \\
        +     --hash=sha256:0
        . c
        > d
        """,
    "some/package.json": """
        . {
        .   "dependencies": {
        >     "a": "1.0.0",
        -     "b": "1.0.0"
        +     "b": "1.0.0",
        +     "own": "^2.0.0"
        .   }
        . }
        """,
}


@pytest.mark.parametrize("path", ROWS)
def test_it_comes_back(fork, path):
    *trees, right = versions(ROWS[path])
    repairs, read = restored(fork, *({path: each} for each in trees))
    assert {(each.status, each.reason[:8]) for each in repairs} == {("restored", "Put back")}, [
        each.reason for each in repairs
    ]
    assert read(path) == right


def test_a_call_goes_back_into_its_branch(fork):
    base, last = "def run(c):\n    if c.consent:\n        note(c)\n        send(c)\n", "    stop(c)\n"
    trees = (
        "def run(c):\n    send(c)\n",
        base,
        f"def run(c):\n    send(c)\n{last}",
        base.replace("    send", "send") + last,
    )
    _, read = restored(fork, *({"a.py": each} for each in trees))
    assert read("a.py") == base + last


REFUSED = {
    "token is not defined there": """
        . def run(c):
        <     token = load(c)
        .     one()
        +     check(token)
        """,
    "the local token is not set there": """
        . def run(c):
        <     token = load(c)
        .     one()
        +     check(token)
        .     two()
        > token = None
        """,
    "the local mode is not set there": """
        . def run(c):
        <     mode = load(c)
        .     one()
        +     check(mode)
        .     two()
        >     for mode in c.modes:
        >         use(mode)
        """,
    "a call of send in a.py may no longer fit": """
        - def send(a):
        + def send(a, token):
        .     put(a)
        +     sign(token)
        > def other(c):
        >     send(c)
        """,
    "LIMIT is not defined there": """
        < LIMIT = 1
        . def run(c):
        +     check(LIMIT)
        .     two()
        """,
    "send takes other parameters now": """
        < def send(a):
        > def send(a, b):
        .     put(a)
        . def run(c):
        +     send(c)
        .     two()
        """,
    "A.send is gone": """
        . class A:
        <     def send(self):
        <         put(self)
        .     def run(self):
        +         self.send()
        .         two()
        """,
}


@pytest.mark.parametrize("why", REFUSED)
def test_what_would_fail_when_it_runs_is_left_to_a_human(fork, why):
    repairs, _ = restored(fork, *({"a.py": each} for each in versions(REFUSED[why])[:3]), with_warnings=True)
    assert [(each.status, each.reason) for each in repairs] == [("manual", f"Not put back: {why}.")]


def test_an_import_of_a_module_that_upstream_removed(fork):
    old = {"app/a.py": "def run():\n    one()\n", "app/util.py": "def check():\n    pass\n"}
    base = {"app/a.py": "from app.util import check\ndef run():\n    check()\n    one()\n"}
    repairs, _ = restored(fork, old, base, {"app/util.py": None}, with_warnings=True)
    assert [each.reason for each in repairs] == ["Not put back: it imports app/util.py, which is gone."]

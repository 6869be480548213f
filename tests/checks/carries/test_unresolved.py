"""Python and JavaScript that git merges cleanly, and that fails only when it runs."""

import json

import pytest

from tests.support import Mode, carrycheck, shown

RUN = "def run(cfg):\n    start(cfg.a)\n    middle({})\n    stop(cfg.b)\n"
GAP = "\n\ndef idle():\n    pass\n\n\n"
SIGN = "def sign(key):\n    return key * 2\n"
STORE = "class Store:\n    def __init__(self, path):\n        open(path)\n\n    def put(self, key):\n        pass\n"
SUB = "from app.lib import Store\n\n\nclass Vault(Store):\n    def {}(self):\n        {}\n"
LIB, USER, INIT = "app/lib.py", "app/user.py", "app/__init__.py"


def user(imports, call):
    return {USER: f"{imports}\n\n\ndef guard(cfg):\n    return {call}\n"}


def errors(fork):
    return [each for each in fork.verify("carries").findings if each.severity == "error"]


def merged(fork, old, using, changing, is_forks_use):
    """One side adds a use, and the other changes what it uses."""
    return fork.merged({INIT: ""} | old, *((using, changing) if is_forks_use else (changing, using)))


IMPORTED = user("from app.lib import sign", "sign(cfg.key)")
READER = user("import os", "cfg.max_size")
OPTIONS = "class Options:\n    name: str\n    max_size: int = 1\n"
CLIENT = "class Client:\n" + "\n".join(
    f"    def {name}(self):\n        {body}\n" for name, body in (("__init__", "{}"), ("idle", "pass"), ("send", "{}"))
)
BROKEN = {
    "an import": (
        {LIB: "import hmac\n" + GAP + RUN.format("hmac")},
        {LIB: "import hmac\n" + GAP + RUN.format("hmac") + "\n\ndef guard(cfg):\n    return hmac.new(cfg.key)\n"},
        {LIB: GAP + RUN.format("1")},
        "The code in guard reads hmac, which its file no longer imports or declares.",
    ),
    "a function of the same file": (
        {LIB: SIGN + GAP + RUN.format("1")},
        {LIB: SIGN + GAP + RUN.format("sign(1)")},
        {LIB: SIGN.replace("sign", "seal") + GAP + RUN.format("1")},
        "The code in run reads sign, which its file no longer imports or declares.",
    ),
    "a renamed function": (
        {LIB: SIGN},
        IMPORTED,
        {LIB: SIGN.replace("sign", "Sign")},
        "Code in this file still needs sign, which the merged tree no longer has.",
    ),
    "a moved module": (
        {LIB: SIGN},
        user("from .lib import sign", "cfg"),
        {LIB: None, "app/core/lib.py": SIGN},
        "Code in this file still needs app/lib.py, which the merged tree no longer has.",
    ),
    "a constant, through its module": (
        {LIB: "PORT = 80\n" + SIGN},
        user("import app.lib as settings", "settings.PORT"),
        {LIB: SIGN},
        "Code in this file still needs PORT, which the merged tree no longer has.",
    ),
    "a new parameter": (
        {LIB: SIGN},
        IMPORTED,
        {LIB: SIGN.replace("(key)", "(key, salt)")},
        "The call of sign in guard no longer fits its parameters: missing a required argument: 'salt'.",
    ),
    "a keyword, through a package": (
        {LIB: SIGN.replace("(key)", "(key, *, fast=True)"), INIT: "from .lib import sign\n"},
        user("from app import sign", "sign(*cfg, fast=False)"),
        {LIB: SIGN},
        "The call of sign in guard no longer fits its parameters: got an unexpected keyword argument 'fast'.",
    ),
    "a base's constructor": (
        {LIB: STORE},
        {USER: SUB.format("__init__", "super().__init__('/')")},
        {LIB: STORE.replace("self, path", "self, path, mode")},
        "The call of Store.__init__ in Vault.__init__ no longer fits its parameters: "
        "missing a required argument: 'mode'.",
    ),
    "an inherited method": (
        {LIB: STORE},
        {USER: SUB.format("seal", "self.put(1)")},
        {LIB: STORE.replace("put", "write")},
        "The code in Vault.seal uses Store.put, which nothing in the merged tree sets or defines any more.",
    ),
    "a base's method": (
        {LIB: STORE},
        {USER: SUB.format("seal", "super().put(1)")},
        {LIB: STORE.replace("put", "write")},
        "The code in Vault.seal uses Store.put, which nothing in the merged tree sets or defines any more.",
    ),
    "an attribute of its own class, which another class still has": (
        {LIB: CLIENT.format("self.timeout = 1", "pass"), "app/pool.py": CLIENT.format("self.timeout = 2", "pass")},
        {LIB: CLIENT.format("self.timeout = 1", "wait(self.timeout)")},
        {LIB: CLIENT.format("pass", "pass")},
        "The code in Client.send uses Client.timeout, which nothing in the merged tree sets or defines any more.",
    ),
    "a field of another object": (
        {LIB: OPTIONS},
        READER,
        {LIB: OPTIONS.replace("max_size", "size_limit")},
        "The code in guard uses max_size, which nothing in the merged tree sets or defines any more.",
    ),
    "a flag": (
        {LIB: "parser.add_argument('--max-size')\n"},
        READER,
        {LIB: "parser.add_argument('--size')\n"},
        "The code in guard uses max_size, which nothing in the merged tree sets or defines any more.",
    ),
    "a class": (
        {LIB: STORE},
        user("from app.lib import Store", "Store(cfg.path)"),
        {LIB: SIGN},
        "Code in this file still needs Store, which the merged tree no longer has.",
    ),
    "an export": (
        {"lib.js": "export function sign() {}\n"},
        {"user.js": "import { sign } from './lib.js';\n"},
        {"lib.js": "export function seal() {}\n"},
        "Code in this file still needs sign, which the merged tree no longer has.",
    ),
    "a folder's index": (
        {"ui/index.js": "export const size = 1;\n", "ui/a.js": ""},
        {"ui/b.js": "import { size } from './index';\n"},
        {"ui/index.js": None},
        "Code in this file still needs ui/index.js, which the merged tree no longer has.",
    ),
}


@pytest.mark.parametrize("is_forks_use", [True, False])
@pytest.mark.parametrize(("old", "using", "changing", "message"), BROKEN.values(), ids=BROKEN)
def test_one_side_uses_what_the_other_changed(fork, old, using, changing, message, is_forks_use):
    found = errors(merged(fork, old, using, changing, is_forks_use))
    assert [(each.rule, each.message) for each in found] == [("merge-misfit", message)]


@pytest.mark.parametrize("is_forks_use", [True, False])
@pytest.mark.parametrize("name", ["an import", "a new parameter", "a base's constructor", "a field of another object"])
def test_plan_foretells_what_sync_leaves(fork, name, is_forks_use):
    old, using, changing, _ = BROKEN[name]
    fork.sync({INIT: ""} | old, *((using, changing) if is_forks_use else (changing, using)))
    flags = ("v1.1.0", "--repo", fork.path, "--base", "main", "--format", "json")
    plan, done = (json.loads(carrycheck(*each, *flags).stdout) for each in (["plan"], ["sync", "--dry-run"]))
    [warning] = (each for each in plan["findings"] if each["severity"] == "warning")
    assert warning["path"] == next(iter(using if is_forks_use else changing))
    assert [(each["path"], each["status"]) for each in done["files"]] == [(next(iter(using)), "conflict")]
    assert "`carrycheck sync` leaves 1 conflict in 1 file." in json.dumps(plan)


@pytest.mark.parametrize("is_forks_use", [True, False])
def test_restore_brings_the_import_back(fork, is_forks_use):
    merged(fork, *BROKEN["an import"][:3], is_forks_use)
    assert carrycheck("restore", "--apply", *fork.flags).returncode == 0
    assert (fork.path / LIB).read_text().startswith("import hmac\n")


@pytest.mark.parametrize("name", ["a new parameter", "an export", "a flag"])
def test_files_as_windows_saves_them(fork, name):
    *trees, message = BROKEN[name]
    saved = ({path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in each.items()} for each in trees)
    assert [each.message for each in errors(merged(fork, *saved, is_forks_use=True))] == [message]


SOUND = {
    "an optional parameter": (IMPORTED, {LIB: SIGN.replace("(key)", "(key: str, salt: dict[str, int] = None)")}),
    "a name that is passed on": (IMPORTED, {LIB: "from app.core import sign\n", "app/core.py": SIGN}),
    "a star": (IMPORTED, {LIB: "from app.core import *\n", "app/core.py": SIGN}),
    "a module that makes up names": (IMPORTED, {LIB: "def __getattr__(name):\n    return load(name)\n"}),
    "a module that is a package now": (IMPORTED, {LIB: None, "app/lib/__init__.py": SIGN}),
    "a module that the build writes now": (IMPORTED, {LIB: None, ".gitignore": "lib.py\n"}),
    "a module that is compiled now": (user("from app import lib", "lib.sign(1)"), {LIB: None, "app/lib.pyx": SIGN}),
    "a package that is a submodule now": (
        {"own.py": IMPORTED[USER]},
        {LIB: None, INIT: None, "app": Mode("160000", "1" * 40)},
    ),
    "a decorator that may give an argument": (IMPORTED, {LIB: "@inject\n" + SIGN.replace("(key)", "(key, db)")}),
    "spread arguments": (user("from app.lib import sign", "sign(*cfg)"), {LIB: SIGN.replace("(key)", "(key, salt)")}),
    "an import that is only tried": (
        user("try:\n    from app.lib import sign\nexcept ImportError:\n    sign = None", "sign(1)"),
        {LIB: None},
    ),
    "a library of the same name": (user("from lib import sign", "sign(1)"), {LIB: None}),
    "a call that was broken before": (user("from app.lib import sign", "sign(1, 2, 3)"), {LIB: "def sign(): ...\n"}),
}


@pytest.mark.parametrize(("using", "changing"), SOUND.values(), ids=SOUND)
def test_what_still_runs(fork, using, changing):
    assert errors(merged(fork, {LIB: SIGN}, using, changing, is_forks_use=True)) == []


WITHOUT = OPTIONS.replace("    max_size: int = 1\n", "")
HEIR = {
    USER: "from app.lib import Options\n\n\nclass Own(Options):\n    def run(self):\n        return self.max_size\n"
}
STILL_SET = {
    "a property": (READER, {LIB: WITHOUT + "    @property\n    def max_size(self): ...\n"}),
    "another class": (READER, {LIB: WITHOUT, "app/new.py": OPTIONS.replace("Options", "Limits")}),
    "a flag": (READER, {LIB: WITHOUT, "app/cli.py": "parser.add_argument('--max-size')\n"}),
    "a library's object": (READER, {LIB: WITHOUT + "\n\ndef size():\n    return load().max_size\n"}),
    "a library's module": (user("import zlib", "zlib.max_size"), {LIB: WITHOUT}),
    "a read that is only tried": (user("import os", "hasattr(cfg, 'max_size') and cfg.max_size"), {LIB: WITHOUT}),
    "a new base": (HEIR, {LIB: "from ext import Sized\n" + WITHOUT.replace("Options", "Options(Sized)")}),
    "a second base": (HEIR, {LIB: OPTIONS.replace("Options", "B") + WITHOUT.replace("Options", "Options(A, B)")}),
    "other code": (HEIR, {LIB: WITHOUT + "\n\ndef fill(it):\n    it.max_size = 1\n"}),
    "a call with its name": (HEIR, {LIB: WITHOUT + "    def __init__(self):\n        self.register('max_size')\n"}),
    "a class that makes up names": (HEIR, {LIB: WITHOUT + "    def __getattr__(self, name): ...\n"}),
    "a class that is built on it": ({USER: HEIR[USER] + OPTIONS.replace("Options", "Big(Own)")}, {LIB: WITHOUT}),
}


@pytest.mark.parametrize(("using", "changing"), STILL_SET.values(), ids=STILL_SET)
def test_an_attribute_that_may_still_be_there(fork, using, changing):
    assert errors(merged(fork, {LIB: OPTIONS}, using, changing, is_forks_use=True)) == []


def test_the_finding_says_where_the_name_is_now(fork):
    [error] = errors(merged(fork, {LIB: SIGN + GAP}, IMPORTED, {LIB: GAP, "app/keys.py": SIGN}, is_forks_use=True))
    assert [(each.label, each.path) for each in error.places][:2] == [
        ("declared here", LIB),
        ("now declared here", "app/keys.py"),
    ]


def test_a_carry_that_was_ported_without_its_import(fork):
    carried = RUN.format("hmac.new(cfg.key)")
    moved = {LIB: "X = 1\n", "core/runner.py": RUN.format("1")}
    fork.sync({LIB: RUN.format("1")}, {LIB: "import hmac\n\n\n" + carried}, moved, {"core/runner.py": carried})
    assert shown(fork.verify("carries")) == [("error", "merge-misfit", "core/runner.py", "run")]


def test_a_local_of_another_function_does_not_bind_the_name(fork):
    other = "function other() {\n  const user = load();\n  show(user);\n}\n\n"
    run = "export function run({0}) {{\n  start({0});\n  one();\n  two();\n{1}}}\n".format
    fork.merged(*({"a.js": other + run(*x)} for x in (("user", ""), ("user", "  check(user);\n"), ("who", ""))))
    assert shown(fork.verify("carries")) == [("error", "merge-misfit", "a.js", "run")]


def test_a_lost_function_is_one_finding(fork):
    fork.sync({LIB: GAP}, {LIB: GAP + SIGN} | IMPORTED, {"NEWS": "1"}, IMPORTED)
    assert [(each.rule, each.symbol) for each in errors(fork)] == [("carry-lost", "sign")]


def test_a_user_that_does_not_parse_is_not_checked(fork):
    report = merged(fork, {LIB: SIGN}, {USER: "from app.lib import sign\ndef (:\n"}, {LIB: ""}, True).verify("carries")
    assert [each.path for each in report.not_checked] == [USER]


BASE = "class Store:\n    def put(self, key{}):\n        pass\n\n\ndef save(store):\n    store.put(1{})\n"
OVERRIDES = {
    "a required parameter": (", ttl", ", 5", "", "too many positional arguments"),
    "an optional one that a call gives": (", ttl=0", ", ttl=5", "", "got an unexpected keyword argument 'ttl'"),
    "an optional one that none gives": (", ttl=0", "", "", None),
    "an override that takes anything": (", ttl", ", 5", ", *more", None),
}


@pytest.mark.parametrize("is_forks_use", [True, False])
@pytest.mark.parametrize(("parameter", "argument", "own", "why"), OVERRIDES.values(), ids=OVERRIDES)
def test_an_override_of_a_method_with_a_new_parameter(fork, parameter, argument, own, why, is_forks_use):
    using = {USER: SUB.format("put", "seal(key)").replace("(self)", f"(self, key{own})")}
    merged(fork, {LIB: BASE.format("", "")}, using, {LIB: BASE.format(parameter, argument)}, is_forks_use)
    message = f"The override in Vault.put does not take the new parameters of Store.put: {why}."
    assert [each.message for each in errors(fork)] == [message] * bool(why)

"""Code whose types nothing checks: a repair that would parse, and still be wrong, is left to do by hand."""

import pytest

from tests.restore.test_repairs import restored


def py(*lines, name="run"):
    return f"def {name}(c):\n" + "".join(f"    {line}\n" for line in lines)


def ts(*lines):
    return "export function run(c) {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def cpp(*lines):
    return "void run(Args args) {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def provider(name):
    factory = f"useFactory: (db) => db.getRepository(Mi{name}).extend(base, shared, more)"
    return f"const ${name} = {{\n  provide: DI.{name},\n  {factory},\n  inject: [DI.db],\n}};\n"


TAKE, KEPT = "value = c.fields.pop(c.name, None)", ("if value is not None:", "    c.out[c.name] = value")
OTHER = "\n\n" + py(TAKE, KEPT[0], "    return value", name="get")
SAVE = "storage.styles.set(c.parsed.styles);"
STEPS = ["one(args)", "two(args)", "three(args)"]
CACHED = [
    "if (cache.has(c)) {",
    "  const { depth } = cache.get(c);",
    "  return depth;",
    "}",
    "const width = widthOf(c);",
]
DEPTH, KEEP = "const depth = depthOf(c);", "cache.set(c, { width, depth });"
# The path, a part of the reason, and the old upstream, the base, upstream and perhaps the head.
ROWS = {
    "upstream rewrote a statement that it still has elsewhere": (
        "a.py",
        "both sides changed",
        py("start(c)", TAKE, *KEPT, "stop(c)") + OTHER,
        py("start(c)", TAKE, "optional = is_optional(c)", "if value is not None or optional:", KEPT[1], "stop(c)")
        + OTHER,
        py("start(c)", "if c.name in c.fields:", "    c.out[c.name] = c.fields.pop(c.name)", "stop(c)") + OTHER,
    ),
    "each side built on one argument": (
        "a.py",
        "both sides changed",
        py("back(c, result)"),
        py("back(c, wide(), into=result)"),
        py("back(c, result.kind)"),
    ),
    "a name of another block": (
        "a.ts",
        "depth is not defined there",
        ts("const width = widthOf(c);", DEPTH, "note(c);", "return width;"),
        ts(*CACHED, DEPTH, "note(c);", KEEP, "return width;"),
        ts("const width = widthOf(c);", "note(c);", "return width;"),
        ts(*CACHED, "note(c);", "return width;"),
    ),
    "a value whose reader is gone": (
        "a.ts",
        "both sides changed `console.log",
        ts("start(c);", "one(c);", "console.log(c.links);"),
        ts("const links = own(c);", "start(c);", "one(c);", "console.log(links);"),
        ts("start(c);", "one(c);"),
    ),
    "a file that was ported by hand": (
        "a.cpp",
        "ported by hand",
        cpp(*STEPS),
        cpp("auto chart = shallowRef(args)", *STEPS),
        cpp(*STEPS, "four(args)"),
        cpp(*STEPS, "auto chart = templateRef(args)", "four(args)"),
    ),
    "a file with a conflict elsewhere": (
        "a.cpp",
        "both sides changed",
        cpp('use(args, "v1.2.0")', *STEPS),
        cpp('use(args, "v1.3.0")', *STEPS, "resize(args)"),
        cpp('use(args, "v2.0.0")', *STEPS),
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_it_stays_as_it_is(fork, name):
    path, reason, *trees = ROWS[name]
    repairs, read = restored(fork, *({path: each} for each in trees), with_warnings=True)
    assert read(path) == trees[-1]
    assert any(reason in each.reason for each in repairs), [each.reason for each in repairs]


def test_a_moved_statement_does_not_stand_twice(fork):
    old = ts("if (c.settings) {", "  load(c.settings);", f"  {SAVE}", "}", "stop(c);")
    base = ts("if (c.settings) {", "  load(c.settings);", "}", "if (hasStyles(c)) {", f"  {SAVE}", "}", "stop(c);")
    _, read = restored(fork, {"a.ts": old}, {"a.ts": base}, {"a.ts": old + "export const more = 1;\n"})
    assert read("a.ts").count(SAVE) == 1


def test_a_declaration_is_not_overwritten_with_its_look_alike(fork):
    old, base = provider("Chat"), provider("Unread")
    head = old + "\n" + base
    _, read = restored(fork, {"a.ts": old}, {"a.ts": base}, {"NOTES": "2"}, {"a.ts": head}, with_warnings=True)
    assert read("a.ts").count("DI.Unread") == 1


def test_a_file_stays_while_another_imports_it(fork):
    old = {"app/chat/room.ts": ts("open(c);"), "app/index.ts": "export const one = 1;\n"}
    upstream = {"app/routes.ts": "export * as room from './chat/room.js';\n"}
    [repair], _ = restored(fork, old, {"app/chat/room.ts": None}, upstream, with_warnings=True)
    assert "app/routes.ts still names app/chat/room.ts" in repair.reason


def test_half_of_a_carry_stays_out(fork):
    def module(first, second):
        return {"a.py": py("one(c)", f"launch(c, {first})") + "\n\n" + py("two(c)", *second, name="check")}

    base = module("c.pad_size(c.width)", ["verify(c.pad_size(c.width))"])
    upstream = module("c.shape()", [])
    repairs, read = restored(fork, module("c.size()", []), base, upstream, with_warnings=True)
    assert read("a.py") == upstream["a.py"]
    assert "it goes with run" in " ".join(each.reason for each in repairs)


def test_a_method_comes_back_with_its_decorator(fork):
    def method(name):
        return f"  @bound\n  {name}(c) {{\n    this.{name}Events.push(c);\n  }}\n"

    def stream(*names):
        return {"a.ts": "export default class Stream {\n" + "\n".join(map(method, names)) + "}\n"}

    trees = stream("open", "close"), stream("open", "typing", "close"), stream("start", "open", "close")
    _, read = restored(fork, *trees, with_warnings=True)
    assert read("a.ts") == stream("start", "open", "typing", "close")["a.ts"]


def test_a_member_of_a_union_goes_again(fork):
    def union(*names):
        members = (f"{{\n  type: '{name}';\n  {name}Id: string;\n}}" for name in names)
        return {"a.ts": f"export type Note = {' | '.join(members)};\n"}

    trees = union("role", "chat", "test"), union("role", "test"), union("role", "chat", "test", "login")
    _, read = restored(fork, *trees, with_warnings=True)
    assert read("a.ts") == union("role", "test", "login")["a.ts"]


@pytest.mark.parametrize("ours", ["secure: true", "http:\n    tls: true"])
def test_a_setting_does_not_come_back_under_two_keys(fork, ours):
    values = "sites:\n- name: {}\n  host: example.com\n  port: 80\n  {}\n".format
    texts = values("web", "tls: true"), values("web", ours), values("www", "tls: true")
    old, base, upstream = ({"deploy/values.yaml": each} for each in texts)
    repairs, read = restored(fork, old, base, upstream, upstream)
    assert [each.status for each in repairs] == ["restored"]
    assert read("deploy/values.yaml") == values("www", ours)


def test_nor_does_it_where_its_entry_is_not_known_again(fork):
    values = "sites:\n- name: {}\n  {}: true\n  a: 1\n  b: 1\n  c: 1\n- name: {}\n  a: 1\n  b: 1\n  c: 1\n".format
    texts = values("web", "tls", "x"), values("web", "secure", "x"), values("www", "tls", "y")
    old, base, upstream = ({"deploy/values.yaml": each} for each in texts)
    repairs, _ = restored(fork, old, base, upstream, upstream)
    assert [each.status for each in repairs] == ["manual"] and ".tls would stay beside" in repairs[0].reason


def test_a_step_of_an_image_comes_back_before_upstreams_change_of_user(fork):
    image = "FROM ubi\nRUN install app\n{}COPY a b\n".format
    old, base, upstream = ({"Dockerfile": image(each)} for each in ("", "RUN install fips\n", "USER 1000\n"))
    assert restored(fork, old, base, upstream, upstream)[1]("Dockerfile") == image("RUN install fips\nUSER 1000\n")


def test_a_base_image_comes_back_with_upstreams_name_for_its_stage(fork):
    image = "FROM golang AS build\nRUN make\nFROM {}\nCOPY app /app\nUSER 1000\nCMD app\n".format
    old, base, upstream = ({"Dockerfile": image(each)} for each in ("distroless", "ubi9", "distroless AS final"))
    assert restored(fork, old, base, upstream, upstream)[1]("Dockerfile") == image("ubi9 AS final")


def test_a_rule_comes_back_beside_upstreams_new_one(fork):
    def role(*groups):
        rules = (f"- apiGroups:\n  - {each}\n  resources:\n  - {each}s\n  verbs:\n  - get\n" for each in groups)
        return {"role.yaml": "kind: Role\nmetadata:\n  name: app\nrules:\n" + "".join(rules)}

    _, read = restored(fork, role("pod"), role("pod", "route"), role("pod", "model"), role("pod", "model"))
    assert read("role.yaml") == role("pod", "model", "route")["role.yaml"]

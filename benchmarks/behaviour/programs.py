"""Small random programs whose every effect is a call of the library `kit`."""

import re
from dataclasses import dataclass, replace
from itertools import count, product

_NOUNS = "Quota Route Lease Token Shard Label Volume Secret Tenant Policy Bucket Header Mirror Ticket Replica".split()  # noqa: SIM905
# By what a function of `kit` does. A value and a test have no effect, a step may fail, and a metric is not compared.
VERBS = {
    "value": ("Load", "Parse", "Find", "Derive"),
    "test": ("Is", "Has", "Needs"),
    "effect": ("Send", "Store", "Publish", "Attach", "Revoke"),
    "step": ("Validate", "Apply", "Ensure"),
    "metric": ("Count", "Observe"),
    "failure": ("Err",),
}
NAMES = {kind: [verb + noun for verb, noun in product(verbs, _NOUNS)] for kind, verbs in VERBS.items()}
_LOCALS = "spec owner port limit zone peer item node rank size slot mode host span cost page part unit".split()  # noqa: SIM905
_VARIABLE = re.compile(r"(?<![\w.])[a-z]\w*\b(?![.(])")
EXITS = ("fail", "return", "continue")


@dataclass(frozen=True)
class Step:
    """`kind` is effect, step, let, set, if, for, switch, case, block, defer, helper or one of the exits."""

    kind: str
    text: str = ""  # Its expression, or the name of a helper.
    name: str = ""  # The variable that it sets.
    body: tuple = ()
    other: tuple = ()  # What runs where its condition fails.
    mark: int = 0  # It is the same in all versions, so that one refactoring fits upstream and the fork alike.


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple
    body: tuple
    file: str = "serve"
    result: str = ""  # The variable that it returns.


def walk(body):
    for step in body:
        yield step
        yield from walk(step.body + step.other)


def blocks(body, scope, owner=None):
    """Each list of statements, with the step that holds it and the variables that are known before each statement."""
    scopes = [scope]
    for step in body:
        inner = (*scopes[-1], step.name) if step.kind == "for" else scopes[-1]
        for part in filter(None, (step.body, step.other)):
            yield from blocks(part, inner, step)
        is_new = step.kind in ("let", "helper") and step.name and step.name not in scopes[-1]
        scopes.append((*scopes[-1], step.name) if is_new else scopes[-1])
    if not owner or owner.kind != "switch":
        yield body, owner, scopes


def mapped(body, change):
    """With `change` applied to each list of statements, the innermost first."""
    inner = (replace(each, body=mapped(each.body, change), other=mapped(each.other, change)) for each in body)
    return tuple(change(tuple(inner)))


def variables(text):
    return _VARIABLE.findall(text)


class Writer:
    """Hands out names that a program does not have yet."""

    def __init__(self, random):
        self.random, self._marks = random, count(1)
        self._names = {kind: random.sample(names, len(names)) for kind, names in NAMES.items()}
        self._locals = [each + suffix for suffix in ("Ref", "Key", "") for each in random.sample(_LOCALS, len(_LOCALS))]

    def step(self, kind, text="", name="", body=(), other=()):
        return Step(kind, text, name, tuple(body), tuple(other), next(self._marks))

    def local(self):
        return self._locals.pop()

    def name(self, kind):
        names = self._names[kind]
        names.insert(0, names.pop())
        return names[0]

    def call(self, kind, scope):
        arguments = self.random.sample(scope, self.random.randint(1, 2))
        number = [str(self.random.randint(2, 90))] * (self.random.random() < 0.4)
        return f"kit.{self.name(kind)}({', '.join(arguments + number)})"

    def guard(self, scope, leaving):
        text = f"kit.{self.name('failure')}" if leaving == "fail" else ""
        return self.step("if", self.call("test", scope), body=[self.step(leaving, text)])

    def body(self, scope, length, depth=0, in_loop=False):
        kinds = ["effect"] * 4 + ["step", "step", "let", "let", "guard"] + ["if", "else", "for", "switch"] * (depth < 2)
        found = []
        for kind in self.random.choices(kinds, k=length):
            found += self._statements(kind, scope, depth + 1, in_loop)
            scope = (*scope, found[-2].name) if kind == "let" else scope
        return tuple(found)

    def _statements(self, kind, scope, depth, in_loop):
        def inner(scope=scope, in_loop=in_loop):
            return self.body(scope, self.random.randint(1, 3), depth, in_loop)

        def use(name):
            return self.step("effect", f"kit.{self.name('effect')}({name}, {self.random.choice(scope)})")

        if kind in ("effect", "step"):
            return [self.step(kind, self.call(kind, scope))]
        if kind == "let":
            return [self.step("let", self.call("value", scope), name := self.local()), use(name)]
        if kind == "guard":
            return [self.guard(scope, "continue" if in_loop else self.random.choice(["fail", "return"]))]
        if kind == "for":
            name, items = self.local(), f"kit.Items({self.random.choice(scope)})"
            return [self.step("for", items, name, (use(name), *inner((*scope, name), True)))]
        if kind == "switch":
            cases = [self.step("case", f"kit.Kind{each}", body=inner()) for each in self.random.sample("ABC", 2)]
            return [self.step("switch", f"kit.Kind({self.random.choice(scope)})", body=cases)]
        return [self.step("if", self.call("test", scope), body=inner(), other=inner() if kind == "else" else ())]

    def program(self):
        return (Function("Serve", ("req", "user"), self.body(("req", "user"), self.random.randint(3, 6))),)

"""A fork's carries, which change what a program does, and upstream's refactorings, which are meant not to.

Each takes a `Writer` and a program. A carry gives the new program. A refactoring gives a function from a program to its
new form, so that the same one ports the fork's. To run them shows which do what they are meant to.
"""

import re
from dataclasses import replace

from benchmarks.behaviour.programs import EXITS, Function, Step, blocks, mapped, variables, walk

_CALLS = ("effect", "step")


def _places(program):
    """Each statement with the variables that are known before it, its block and what holds that."""
    for function in program:
        for body, owner, scopes in blocks(function.body, function.parameters):
            yield from ((step, scope, body, owner) for step, scope in zip(body, scopes, strict=False))


def _pick(writer, program, fits):
    return writer.random.choice([each for each in _places(program) if fits(each[0])])


def _changed(program, change):
    return tuple(replace(each, body=mapped(each.body, change)) for each in program)


def _replaced(program, chosen, new):
    return _changed(program, lambda body: [x for e in body for x in (new(e) if e.mark == chosen.mark else [e])])


def _inserted(writer, program, new):
    step, scope, _, _ = _pick(writer, program, lambda each: True)
    steps, is_after = new(scope), step.kind not in EXITS and writer.random.random() < 0.5
    return lambda program: _replaced(program, step, lambda each: [each, *steps] if is_after else [*steps, each])


def _retexted(writer, program, fits, text):
    step, scope, _, _ = _pick(writer, program, fits)
    return _replaced(program, step, lambda each: [replace(each, text=text(each.text, scope))])


def add_call(writer, program):
    kind = writer.random.choice(_CALLS)
    return _inserted(writer, program, lambda scope: [writer.step(kind, writer.call(kind, scope))])(program)


def add_guard(writer, program):
    leaving = writer.random.choice(["fail", "fail", "return"])
    return _inserted(writer, program, lambda scope: [writer.guard(scope, leaving)])(program)


def add_branch(writer, program):
    def new(scope):
        return [writer.step("if", writer.call("test", scope), body=writer.body(scope, 2, depth=2))]

    return _inserted(writer, program, new)(program)


def add_cleanup(writer, program):
    def new(scope):
        return [writer.step(kind, writer.call("effect", scope)) for kind in ("effect", "defer")]

    return _inserted(writer, program, new)(program)


def reassign(writer, program):
    def new(scope):
        name = writer.random.choice(scope)
        return [writer.step("set", f"kit.{writer.name('value')}({name})", name)]

    return _inserted(writer, program, new)(program)


def extend_condition(writer, program):
    joint = writer.random.choice(["&&", "||"])
    return _retexted(writer, program, _is_if, lambda text, scope: f"{text} {joint} {writer.call('test', scope)}")


def change_number(writer, program):
    return _retexted(writer, program, lambda x: re.search(r"\d\)$", x.text), lambda text, _: text[:-1] + "00)")


def wrap_argument(writer, program):
    wrapped = rf"(kit.{writer.name('value')}(\1)"
    return _retexted(writer, program, _is_call, lambda text, _: re.sub(r"\((\w+)", wrapped, text, count=1))


def add_argument(writer, program):
    return _retexted(writer, program, _is_call, lambda text, scope: f"{text[:-1]}, {writer.call('value', scope)})")


def guard_call(writer, program):
    step, scope, _, _ = _pick(writer, program, _is_call)
    return _replaced(program, step, lambda each: [writer.step("if", writer.call("test", scope), body=[each])])


def drop_call(writer, program):
    step, _, body, _ = _pick(writer, program, _is_call)
    return _replaced(program, step, lambda each: [each] * (len(body) == 1))


def _is_if(step):
    return step.kind == "if"


def _is_call(step):
    return step.kind in _CALLS


def _negated(text):
    return f"!({text})" if re.search(r"&&|\|\|", text) else text[1:] if text[0] == "!" else f"!{text}"


def _respelt(program, was, now):
    def spelt(text):
        return re.sub(rf"\b{was}\b", now, text)

    program = _changed(program, lambda body: [replace(x, text=spelt(x.text), name=spelt(x.name)) for x in body])
    return tuple(replace(x, parameters=tuple(map(spelt, x.parameters)), result=spelt(x.result)) for x in program)


def add_metric(writer, program):
    return _inserted(writer, program, lambda scope: [writer.step("effect", writer.call("metric", scope))])


def rename_variable(writer, program):
    was, now = writer.random.choice(_pick(writer, program, lambda each: True)[1]), writer.local()
    return lambda program: _respelt(program, was, now)


def pass_context(writer, program):
    """`kit` does not heed this argument."""

    def passing(body):
        return [replace(x, text=x.text.replace("(", "(kit.Ctx, ", 1)) if x.kind == "step" else x for x in body]

    return lambda program: _changed(program, passing)


def invert(writer, program):
    step = _pick(writer, program, lambda each: each.other)[0]
    return lambda program: _replaced(
        program, step, lambda each: [replace(each, text=_negated(each.text), body=each.other, other=each.body)]
    )


def leave_early(writer, program):
    """A condition around the end of a function or a loop becomes an exit before it."""
    ends = (x for x in _places(program) if x[0] is x[2][-1] and _is_if(x[0]) and (not x[3] or x[3].kind == "for"))
    step, _, _, owner = writer.random.choice(list(ends))
    leaving = writer.step("continue" if owner else "return")

    def flattened(body):
        if (at := _index(body, step)) is None:
            return body
        each, rest = body[at], body[at + 1 :]
        skipped = (*each.other, *rest, leaving)
        return [*body[:at], replace(each, text=_negated(each.text), body=skipped, other=()), *each.body, *rest]

    return lambda program: _changed(program, flattened)


def nest_rest(writer, program):
    """The reverse."""
    step = _pick(writer, program, lambda x: _is_if(x) and x.body[-1].kind in ("return", "continue") and not x.other)[0]

    def nested(body):
        if (at := _index(body, step)) in (None, len(body) - 1):
            return body
        each = body[at]
        return [*body[:at], replace(each, text=_negated(each.text), body=body[at + 1 :], other=each.body[:-1])]

    return lambda program: _changed(program, nested)


def name_condition(writer, program):
    step, name = _pick(writer, program, _is_if)[0], writer.random.choice(["ready", "wanted", "allowed"])
    let = writer.step("let", name=name)
    return lambda program: _replaced(program, step, lambda x: [replace(let, text=x.text), replace(x, text=name)])


def inline_variable(writer, program):
    step = _pick(writer, program, lambda each: each.kind == "let")[0]

    def inlined(program):
        [value] = (each.text for each, *_ in _places(program) if each.mark == step.mark)
        return _respelt(_replaced(program, step, lambda each: []), step.name, value)

    return inlined


def reorder_cases(writer, program):
    step = _pick(writer, program, lambda each: each.kind == "switch")[0]
    return lambda program: _replaced(program, step, lambda each: [replace(each, body=each.body[::-1])])


def unroll_switch(writer, program):
    step = _pick(writer, program, lambda each: each.kind == "switch")[0]

    def chain(subject, cases):
        return tuple(
            replace(x, kind="if", text=f"{subject} == {x.text}", other=chain(subject, cases[1:])) for x in cases[:1]
        )

    return lambda program: _replaced(program, step, lambda each: chain(each.text, each.body))


def _index(body, step):
    return next((at for at, each in enumerate(body) if each.mark == step.mark), None)


def _run_of(writer, program):
    """The first and the last of some statements in a row."""
    body = writer.random.choice([x[2] for x in _places(program) if x[2][1:]])
    first, last = sorted(writer.random.sample(range(len(body)), 2))
    return body[first], body[last]


def _gathered(program, first, last, new):
    def change(body):
        start, end = _index(body, first), _index(body, last)
        if None in (start, end):
            return body
        return [*body[:start], new(body[start : end + 1], body[end + 1 :]), *body[end + 1 :]]

    return _changed(program, change)


def enclose(writer, program):
    """In a closure or a `with`."""
    ends, block = _run_of(writer, program), writer.step("block", "kit.Span")
    return lambda program: _gathered(program, *ends, lambda run, _: replace(block, body=run))


def extract(writer, program):
    ends, mark = _run_of(writer, program), writer.step("helper").mark
    name, file = "handle" + writer.name("effect"), writer.random.choice(["serve", "serve", "steps"])

    def extracted(program):
        helpers = []

        def call(run, rest):
            own = {each.name for each in walk(run) if each.kind in ("let", "for", "helper")}
            read = [x for each in walk(run) for x in (*variables(each.text), each.name) if x and x not in own]
            later = {x for each in walk(rest) for x in variables(each.text)}
            result = next((each.name for each in walk(run) if each.name in later), "")
            helpers.append(Function(name, tuple(dict.fromkeys(read)), run, file, result))
            return Step("helper", f"{name}({', '.join(helpers[0].parameters)})", result, mark=mark)

        return (*_gathered(program, *ends, call), *helpers)

    return extracted


def move_function(writer, program):
    return lambda program: (replace(program[0], file="handler"), *program[1:])


CARRIES = (
    *(add_call, add_call, add_guard, add_guard, add_branch, add_cleanup, reassign, extend_condition),
    *(change_number, wrap_argument, add_argument, guard_call, drop_call),
)
REFACTORINGS = (
    *(add_metric, rename_variable, pass_context, invert, leave_early, nest_rest, name_condition, inline_variable),
    *(reorder_cases, unroll_switch, enclose, extract, extract, move_function),
)

"""Command-line flags of Go programs, as `flag`, pflag and cobra define them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import dirname

from carrycheck.checks.rollout import go_text, passing, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, copies, grouped, paired
from carrycheck.checks.rollout.go_text import Constants
from carrycheck.conventions.paths import deleted_folder
from carrycheck.files import decode
from carrycheck.model.findings import Finding, Impact, Place, Severity
from carrycheck.prose import listed, plural

_DEFINITION = re.compile(
    r"\.(?P<type>(?:Bool|String|U[iI]nt|Int|Float|Duration|IP|Bytes|Count|Text|Func)\w*?|(?=Var))(?P<var>Var)?(?P<short>P)?\("
    r"|Flag\((?<=[a-z.]Flag\()(?=\")"  # kingpin, or a project's own helper such as `multiStringFlag("name", "help")`.
)
_CHAINED_DEFAULT = re.compile(r"\.\s*Default\(")
_HINTS = (b'flag"', b"Flags()", b"FlagSet", b"kingpin")
_FLAG_SET = re.compile(r"(?i)(?:flag\w*(?:\(\)|\(\"[^\"]*\"\))?|\bf|fs|\bset|CommandLine)$")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_AS_IT_WAS = "the value that its field had"
_NO_DEFAULT = ("", "Count", "Func", "BoolFunc")
_DEFAULT_CONSTANT = re.compile(rb"efault(\w*)(?: +[\w.]+)? += (.*)")
_MAY_DEFINE = re.compile(r"(?:^|/)(?:cmd/|options/|main\.go$)|(?:flags?|options)\.go$")
_FROM_A_LIBRARY = re.compile(
    rb"\.(?:Add|Bind|Init|Register)\w*(?:Flags?(?:Set)?\(|\([^()]{0,80}\b(?:fs|flags|flagSet|CommandLine)[,)])"
)


@dataclass(frozen=True)
class Flag:
    name: str
    path: str
    line: int
    default: str
    help: str
    variable: str


def _flags(path: str, data: bytes) -> Iterator[Flag]:
    """Their names are still expressions."""
    if not any(hint in data for hint in _HINTS):
        return
    source = decode(data)
    for call in go_text.in_code(_DEFINITION, source):
        before = source[source.rfind("\n", 0, call.start()) + 1 : call.start()]
        if call["type"] is not None and not _FLAG_SET.search(before):
            continue
        arguments = [text for _, text in go_text.items(source, call.end())]
        variable = arguments.pop(0) if call["var"] and arguments else "".join(re.findall(r"(\w+) +:?= ", before)[:1])
        if len(arguments) >= 2:
            has_default = (call["type"] or "") not in _NO_DEFAULT and len(arguments) >= 3 + bool(call["short"])
            default = " ".join(arguments[1 + bool(call["short"])].split()) if has_default else ""
            default = default or _chained_default(source, call.end())
            words = arguments[-2 if call["type"] == "Func" else -1]
            yield Flag(arguments[0], path, go_text.line_of(source, call.start()), default, words, variable)


def _chained_default(source: str, start: int) -> str:
    statement = re.compile(r"(?:.*[.,(+]\n)*.*").match(source, start)
    found = statement and _CHAINED_DEFAULT.search(source, start, statement.end())
    return ", ".join(text for _, text in go_text.items(source, found.end())) if found else ""


def _named(flags: list[Flag], constants: Constants) -> list[Flag]:
    names = (go_text.string(constants.resolved(flag.path, flag.name)) or "" for flag in flags)
    return [replace(flag, name=name) for flag, name in zip(flags, names, strict=True) if _NAME.fullmatch(name)]


def findings(changes: Changes) -> Iterator[Finding]:
    before, after = Constants(changes.old), Constants(changes.new)
    old, new = changes.declared([*changes.code, *_users_of_changed_defaults(changes)], _flags)
    old, new = _named(old, before), _named(new, after)
    kept, gone, added = paired(
        old, new, lambda flag: (flag.path, flag.name), lambda flag: (dirname(flag.path), flag.name), lambda f: f.name
    )
    still = {(dirname(flag.path), flag.name) for flag in new}
    renamed, gone, _ = paired(
        (flag for flag in gone if (dirname(flag.path), flag.name) not in still),
        added,
        lambda flag: flag.variable and (dirname(flag.path), flag.variable),
        lambda flag: flag.help != '""' and (dirname(flag.path), flag.help),
    )
    defaults = [(now, _default(was, before), _default(now, after)) for was, now in (*kept, *renamed)]
    changed = [each for each in defaults if _differ(*each[1:])]
    for (flag, was_value, value), *rest in grouped(changed, lambda each: (each[0].name, *each[1:])):
        yield _new_default(flag, was_value, value, [each[0] for each in rest])
    for was, now in renamed:
        yield from _removed(changes, [was], after, now)
    for flags in grouped(gone, lambda flag: deleted_folder(flag.path, changes.new.folders) or flag.path):
        yield from _removed(changes, flags, after)


def _default_constants(path: str, data: bytes) -> Iterator[tuple[str, bytes, bytes]]:
    return ((path, name, value) for name, value in _DEFAULT_CONSTANT.findall(data))


def _users_of_changed_defaults(changes: Changes) -> list[str]:
    """Unchanged files that may give a flag a default which is declared, and changed, in another."""
    old, new = changes.declared(changes.code, _default_constants)
    pairs, _, _ = paired(old, new, lambda each: each, lambda each: each[:2])
    changed = [now for was, now in pairs if was[2].split(b"//")[0].strip() != now[2].split(b"//")[0].strip()]
    folders, seen = {dirname(path) for path, _, _ in changed}, set(changes.code)
    touched = set(map(dirname, seen))
    found = []
    for path in changes.all_code if seen else ():
        if path not in seen and (dirname(path) in folders or _MAY_DEFINE.search(path)):
            found += [path] if changed or dirname(path) in touched else []
    return [
        path
        for path, data in changes.contents(changes.new, found)
        if dirname(path) in touched or any(b"efault" + each[1] in data for each in changed)
    ]


def _default(flag: Flag, constants: Constants) -> str:
    """`IntVar(&o.Port, "port", o.Port, ...)` keeps what the constructor of `o` set."""
    if "." in flag.default and flag.variable == f"&{flag.default}":
        return constants.initial(flag.path, flag.default.rpartition(".")[2]) or _AS_IT_WAS
    return constants.resolved(flag.path, flag.default)


def _differ(old: str, new: str) -> bool:
    if not old or not new or go_text.canonical(old) == go_text.canonical(new):
        return False
    if _AS_IT_WAS in (old, new):
        return not (go_text.is_zero(old) or go_text.is_zero(new))
    is_plain = go_text.is_literal(old) and go_text.is_literal(new)
    return is_plain or len({re.sub(r"\b\w+\.", "", each).lower() for each in (old, new)}) > 1  # Not the same field.


def _new_default(flag: Flag, old: str, new: str, others: list[Flag]) -> Finding:
    is_sure = go_text.is_literal(old) and go_text.is_literal(new)
    verb = "now defaults to" if is_sure else "may have another default: it is now"
    return rules.FLAG_DEFAULT.finding(
        flag.path,
        f"--{flag.name} {verb} {new} instead of {old}.",
        symbol=f"--{flag.name}",
        line=flag.line,
        severity=None if is_sure else Severity.NOTE,
        places=copies((each.path, each.line) for each in others),
        old=old,
        new=new,
    )


def _removed(changes: Changes, flags: list[Flag], constants: Constants, heir: Flag | None = None) -> Iterator[Finding]:
    """`flags` are those of one file, or of a folder that was deleted."""
    path, folder = flags[0].path, dirname(flags[0].path)
    files = [each for each in changes.all_code if dirname(each) == folder]
    files += constants.imported_files(path)  # Several programs may now share one definition.
    reachable = changes.contents(changes.new, files)
    known = {flag.name for file, data in reachable for flag in _named(list(_flags(file, data)), constants)}
    if not (flags := [flag for flag in flags if flag.name not in known]):
        return
    names = list(dict.fromkeys(f"--{flag.name}" for flag in flags))
    subject, verb = f"The {plural(len(names), 'flag')} {listed(names, MOST_NAMED)}", "are" if names[1:] else "is"
    if heir:
        message = f"{subject} is now --{heir.name}."
    elif deleted := deleted_folder(path, changes.new.folders):
        message = f"{subject} {verb} gone, with all of {deleted}."
    else:
        message = f"{subject} {verb} gone."
    if is_unsure := not heir and _takes_more_from_libraries(changes, path):
        message += " The file takes more flags from elsewhere, so a library may stand in."
    passed = [] if is_unsure else list(_still_passed(changes, flags, known, constants))
    yield rules.FLAG_REMOVED.finding(
        heir.path if heir else path,
        message,
        symbol=names[0],
        line=heir.line if heir else None,
        places=(Place("was in", path, flags[0].line, changes.old.commit),),
        old=names,
        new=[f"--{heir.name}"] if heir else [],
        weight=len(passed),
    )
    fate = f"is now --{heir.name}" if heir else "is gone"
    for flag, use in passed:
        yield rules.STILL_PASSED.finding(
            use.path,
            f"It still passes --{flag.name}, which {fate}, so the program will not start.",
            symbol=f"--{flag.name}",
            line=use.line,
            places=(Place("was in", flag.path, flag.line, changes.old.commit),),
            impact=Impact.PRODUCTION,
        )


def _takes_more_from_libraries(changes: Changes, path: str) -> bool:
    old, new = changes.declared([path], lambda _, data: _FROM_A_LIBRARY.findall(data))
    return len(new) > len(old)


def _still_passed(
    changes: Changes, flags: list[Flag], known: set[str], constants: Constants
) -> Iterator[tuple[Flag, passing.Use]]:
    for flag in flags:
        if uses := list(passing.of_flag(changes, flag.name)):
            holders = changes.code_holding([f'"{flag.name}"'], flag.path)
            others = (each for path, data in holders for each in _named(list(_flags(path, data)), constants))
            rivals = {each.path for each in others if each.name == flag.name}
            yield from ((flag, use) for use in uses if use.starts(changes, flag.path, known, rivals))

"""Holds `merge-misfit` against Python's own parser, on the real syncs in benchmarks/corpus/. It needs no labels.

    python -m benchmarks.unresolved --clones DIR [--only TEXT] [--reports DIR [--reuse]]

A file of the product is broken if it has a fault that neither parent's version has: a name that nothing binds, an
import that leads nowhere, or a call of a module's function or class that does not fit. Every file that differs is read.
Errors about attributes are left out.
"""

import ast
import builtins
import inspect
import symtable
import warnings
from collections import Counter
from functools import cache
from typing import NamedTuple

from benchmarks import corpus
from carrycheck.engine.word_index import is_script
from carrycheck.git.repository import Repository
from carrycheck.languages.python import PYTHON

GIVEN = {*dir(builtins), "__file__", "__path__", "__class__"}


class Module(NamedTuple):
    bound: set
    free: set
    imports: list  # Each with the name that it binds.
    calls: set
    signatures: dict

    @property
    def is_open(self):
        return "__getattr__" in self.bound or any(name == "*" for name, _ in self.imports)


def module(data):
    try:
        with warnings.catch_warnings(action="ignore"):
            tree, top = ast.parse(data), symtable.symtable(data, "", "exec")
    except (SyntaxError, ValueError):
        return None
    scopes, imports, calls = [top], [], set()
    for scope in scopes:
        scopes += scope.get_children()
    names = [each for scope in scopes for each in scope.get_symbols() if scope is top or each.is_global()]
    bound = {each.get_name() for each in names if each.is_assigned() or each.is_imported()}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            start = "." * node.level + f"{node.module}." * bool(node.module)
            imports += ((each.asname or each.name, start + each.name) for each in node.names)
        elif isinstance(node, ast.Import):
            imports += (("", each.name) for each in node.names)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not is_spread(node):
            calls.add((node.func.id, len(node.args), tuple(each.arg for each in node.keywords)))
    free = {each.get_name() for each in names if each.is_referenced()} - bound - GIVEN
    return Module(bound, free, imports, calls, dict(signatures(tree)))


def is_spread(call):
    return any(isinstance(each, ast.Starred) for each in call.args) or not all(each.arg for each in call.keywords)


def signatures(tree):
    for node in tree.body:
        is_class = isinstance(node, ast.ClassDef)
        for each in node.body if is_class else [node]:
            if isinstance(each, ast.FunctionDef) and not each.decorator_list and (each.name == "__init__") == is_class:
                yield node.name, inspect.Signature(list(parameters(each.args))[is_class:])


def parameters(declared):
    kind, plain = inspect.Parameter, [*declared.posonlyargs, *declared.args]
    defaults = [kind.empty] * (len(plain) - len(declared.defaults)) + declared.defaults
    yield from (kind(x.arg, kind.POSITIONAL_OR_KEYWORD, default=y) for x, y in zip(plain, defaults, strict=True))
    yield from [kind(declared.vararg.arg, kind.VAR_POSITIONAL)] if declared.vararg else ()
    for each, default in zip(declared.kwonlyargs, declared.kw_defaults, strict=True):
        yield kind(each.arg, kind.KEYWORD_ONLY, default=default or kind.empty)
    yield from [kind(declared.kwarg.arg, kind.VAR_KEYWORD)] if declared.kwarg else ()


def faults(tree, path, trees, read):
    if not (own := read(tree.oid(path))):
        return
    yield from () if own.is_open else own.free
    known = dict(own.signatures)
    for name, source in (each for each in own.imports if each[0] != "*"):
        if not (homes := PYTHON.homes(source, path, tree.entries)):
            yield from [source] * any(PYTHON.homes(source, path, each.entries) for each in trees)
        elif (member := homes[0][1]) and (other := read(tree.oid(homes[0][0]))):
            is_folder = f"{homes[0][0].rpartition('/')[0]}/{member}" in tree.folders
            yield from [source] * (member not in other.bound and not other.is_open and not is_folder)
            known[name] = None if name in own.signatures else other.signatures.get(member)
    for name, number, keywords in (each for each in own.calls if known.get(each[0])):
        try:
            known[name].bind(*range(number), **dict.fromkeys(keywords))
        except TypeError as error:
            yield f"{name}: {error}"


def score(args, case):
    with Repository(corpus.clone(args.clones, case["fork"])) as repo:
        if not repo.find(case["upstream"]):
            return Counter()
        _, *parents, head = trees = [repo.snapshot(case[each]) for each in corpus.TREES]
        read = cache(lambda oid: oid and module(repo.objects.read(oid)))
        paths = [x for x in head.files(".py") if is_script(x) and len({tree.oid(x) for tree in trees}) > 1]
        now = {path: set(faults(head, path, trees, read)) for path in paths}
        new = {x: now[x].difference(*(faults(tree, x, trees, read) for tree in parents)) for x in paths if now[x]}
    errors = [each for each in corpus.report_of(args, case)[0] if each["severity"] == "error"] if paths else []
    told = {place["path"] for each in errors for place in (each, *each.get("places", ()))}
    misfits = [each for each in errors if each["rule"] == "merge-misfit" and each["path"].endswith(".py")]
    misfits = [each for each in misfits if "sets or defines" not in each["message"]]
    broken = [path for path, found in new.items() if found]
    for path in sorted(set(broken) - told):
        print(f"  {case['name']} {path} has no error: {sorted(new[path])[:3]}")
    for each in (each for each in misfits if each["path"] not in broken):
        print(f"  {case['name']} {each['path']} is not borne out: {each['message']}")
    confirmed = sum(each["path"] in broken for each in misfits)
    return Counter(broken=len(broken), found=len(told.intersection(broken)), errors=len(misfits), confirmed=confirmed)


def main():
    args = corpus.report_options(__doc__).parse_args()
    total = sum((score(args, case) for case in corpus.load() if args.only in case["name"]), Counter())
    print("Errors borne out", corpus.share(total["confirmed"], total["errors"]))
    print("Broken files that an error names", corpus.share(total["found"], total["broken"]))


if __name__ == "__main__":
    main()

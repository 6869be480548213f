"""Python methods that one side overrides, and that the other side now calls with more arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from inspect import Parameter, Signature

from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.misfits.resolving import Resolver
from carrycheck.engine.word_index import WordIndex, is_script
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.links import Arguments
from carrycheck.languages.registry import language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees


def misfits(trees: Trees, index: WordIndex, resolver: Resolver) -> Iterator[Misfit]:
    head = trees.head
    for side, other in ((trees.base, trees.upstream), (trees.upstream, trees.base)):
        own = {x for x in trees.changed(other, head) if is_script(x) and x not in trees.conflicts}
        changed = (x for x in trees.changed(trees.old, other) if is_script(x) and x not in trees.conflicts)
        for module in changed if own else ():
            before, after = (trees.text(tree, module) for tree in (side, head))
            for owner, name in sorted(language_of(module).changed_methods(before, after)):
                users = sorted(own.intersection(index.files(head, owner)))
                for each in (x for x in trees.units(head, users, name.lower()) if not trees.find(other, *x.address)):
                    method = trees.find(head, module, f"{owner}.{name}")
                    if method and (why := _fault(each, method, side, trees, index, resolver)):
                        yield Misfit(Mismatch.OVERRIDE, method.unit.name, method, ((each, each.unit.line),), why=why)


def _fault(
    override: Located, method: Located, side: Snapshot, trees: Trees, index: WordIndex, resolver: Resolver
) -> str:
    """Only where the override took what the method of its own side did."""
    head, (owner, _, name) = trees.head, method.unit.name.partition(".")
    if (method.path, owner) not in resolver.lineage(head, override.path, override.unit.name.partition(".")[0])[1:]:
        return ""
    versions = ((side, method), (head, method), (head, override))
    was, now, own = (resolver.links(tree, each.path).signatures.get(each.unit.name) for tree, each in versions)
    if not (was and now and own) or _least(was).misfit(own):
        return ""
    new = (x for x, each in now.parameters.items() if each.default is not Parameter.empty and x not in was.parameters)
    call, passed = _least(now), (each for each in new if _is_passed(trees, index, name, each))
    return call._replace(keywords=(*call.keywords, *passed)).misfit(own)


def _least(signature: Signature) -> Arguments:
    """What every call gives."""
    required = [each for each in signature.parameters.values() if each.default is Parameter.empty]
    keywords = tuple(each.name for each in required if each.kind is Parameter.KEYWORD_ONLY)
    return Arguments(sum(each.kind is Parameter.POSITIONAL_OR_KEYWORD for each in required), keywords, False)


def _is_passed(trees: Trees, index: WordIndex, method: str, parameter: str) -> bool:
    """A call that may reach any subclass has that word among its arguments."""
    call = re.compile(rf"(?<!super\(\))\.{method}\((?:[^()]|\([^()]*+\))*?\b{parameter}\b")
    paths = set(index.files(trees.head, method)).intersection(index.files(trees.head, parameter))
    return any(call.search(trees.text(trees.head, path)) for path in paths)

"""`go.mod` as facts: which version of what, whichever block it stands in."""

from __future__ import annotations

from collections.abc import Sequence

from carrycheck.conventions import versions
from carrycheck.languages.go import gomod
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind


class _GoMod(Language):
    name = "gomod"
    importers = (".go",)

    def read(self, data: bytes) -> Outline:
        result = Outline(self)
        facts = [_fact(directive) for directive in gomod.parse(data).directives]
        seen: dict[str, str] = {}
        for fact in facts:  # Go takes the same line twice.
            if seen.setdefault(fact.slot, fact.key) != fact.key and fact.slot.startswith(("require", "replace")):
                result.doubled.append((fact.slot, fact.line))
        result.add(Unit("", 1, "\n".join(fact.key for fact in facts), lambda: facts))
        return result

    def is_dependency(self, fact: Fact) -> bool:
        return fact.slot.startswith("require ")

    def is_minimum(self, fact: Fact) -> bool:
        return fact.slot == "go" or self.is_dependency(fact)

    def is_downgrade(self, old: Fact, new: Fact) -> bool:
        """As a language version, 1.22 comes before each of its releases."""
        if old.slot == new.slot == "go" and any(a.value.startswith(f"{b.value}.") for a, b in ((old, new), (new, old))):
            return len(new.value) < len(old.value)
        return super().is_downgrade(old, new)

    def sets_version(self, fact: Fact) -> bool:
        return not fact.slot.startswith(("replace", "module"))

    def imports(self, data: bytes, dependency: Fact) -> bool:
        return f'"{dependency.slot.removeprefix("require ")}'.encode() in data

    def is_met_otherwise(self, fact: Fact, others: Sequence[Fact]) -> bool:
        module = fact.slot.removeprefix("require ")
        forced = (each.value.partition(" ") for each in others if each.slot == f"replace {module}")
        return any(to == module and not versions.is_downgrade(fact.value, version) for to, _, version in forced)

    def has_lapsed(self, fact: Fact, trees: Sequence[Sequence[Fact]]) -> bool:
        """`go mod tidy` drops what nothing imports: an indirect `require`, or one that upstream gave up.

        A `replace` goes with its module. One that pinned a version is also obsolete once the module is required at that
        version or a later one, unless it held the module back below what the base required.
        """
        old, base, _, head = trees
        verb, _, module = fact.slot.partition(" ")
        if verb == "toolchain":
            slot = "go"
        elif verb == "replace":
            slot = f"require {module.partition(' ')[0]}"
        else:
            return verb == "require" and (fact.weak or any(each.slot == fact.slot for each in old))
        now = next((each for each in head if each.slot == slot), None)
        was, pinned = [each.value for each in base if each.slot == slot], fact.value.rpartition(" ")[2]
        if now is None:  # A module that was never listed may still be in the build, through another.
            return bool(was)
        if verb == "replace" and fact.value.split()[:1] != module.split()[:1]:
            return False
        held_back = (
            verb == "replace" and now.value != pinned and any(versions.is_downgrade(each, pinned) for each in was)
        )
        return now.value not in was and not held_back and not versions.is_downgrade(pinned, now.value)

    def is_managed(self, fact: Fact) -> bool:
        return fact.slot == "toolchain"

    def local_packages(self, data: bytes) -> list[str]:
        directives = gomod.parse(data).directives
        return [each.words[0] for each in directives if each.verb == "replace" and each.words[-1].startswith(".")]


GOMOD = _GoMod()


def _fact(directive: gomod.Directive) -> Fact:
    verb, words = directive.verb, directive.words
    if "=>" in words:
        subject, value = words[: words.index("=>")], words[words.index("=>") + 1 :]
    elif verb == "require":
        subject, value = words[:1], words[1:]
    elif verb in ("module", "go", "toolchain"):
        subject, value = (), words
    else:
        subject, value = words, ()
    slot = " ".join((verb, *subject))
    key = f"{slot} = {' '.join(value)}" if value else slot
    return Fact(Kind.REQUIREMENT, key, directive.line, key, slot, slot, weak=directive.indirect)

"""What Python and TypeScript share. Nothing here loads a grammar before a file needs it."""

from __future__ import annotations

import re
from typing import ClassVar

from carrycheck.conventions.roles import is_test
from carrycheck.files import decode
from carrycheck.languages.language import Language
from carrycheck.languages.units import Unit
from carrycheck.model.facts import SIGNATURE


class Scripted(Language):
    """Each file is a namespace, and its top level runs."""

    is_code = nests_declarations = True
    entry_points = ("",)

    # For the quick looks. The one group that matches is the name; a constant has a name and a string.
    # Each alternative starts with a plain letter, which lets a search skip most of the text.
    function_names: ClassVar[re.Pattern[bytes]]
    value_names: ClassVar[re.Pattern[bytes]]
    not_code: ClassVar[re.Pattern[str]]
    _constant = re.compile(r"""(?m)^(?:export )?(?:const )?(\w+)(?:: \w+)? = (["'])([^"'\\\n]*)\2;?$""")
    _definition = re.compile(r"(?m)^[ \t]++(?:const |let )?(\w++) = (.*?);?$")

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        found = (self.function_names if functions else self.value_names).findall(b"\n" + data)
        names = b"\n".join(each if isinstance(each, bytes) else b"".join(each) for each in found)
        return set(decode(names).lower().replace("'", '"').split("\n")) - {""}

    def required_parameters(self, function: Unit) -> int:
        defaults = {fact.slot.removeprefix("default ") for fact in function.facts if fact.slot.startswith("default ")}
        names = (
            fact.key.split()[1] for fact in function.facts if fact.name == SIGNATURE and fact.key[:11] == "parameters "
        )
        return sum(name not in defaults and name[0] not in "*/." and name[-1] != "?" for name in names)

    def definitions(self, source: str) -> list[tuple[str, str]]:
        return self._definition.findall(source)

    def constants(self, data: bytes) -> dict[str, str]:
        return {name: f'"{value}"' for name, _, value in self._constant.findall(decode(data))}

    def code_of(self, source: str) -> str:
        return self.not_code.sub(_blanked, source)

    def is_test_file(self, path: str) -> bool:
        return is_test(path)


def _blanked(found: re.Match[str]) -> str:
    """A string that may hold code stays."""
    return found[0] if found["template"] else '""' * bool(found["string"]) + "\n" * found[0].count("\n")

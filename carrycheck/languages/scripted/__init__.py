"""What Python and TypeScript share. Nothing here loads a grammar before a file needs it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, ClassVar

from carrycheck.conventions.roles import is_test
from carrycheck.files import decode
from carrycheck.languages.language import Language
from carrycheck.languages.links import Link
from carrycheck.languages.units import Unit
from carrycheck.model.facts import SIGNATURE, WORD, Fact

if TYPE_CHECKING:
    from carrycheck.languages.scripted.names import Names

_QUALIFIED = re.compile(r"(?<![\w.$])([\w$]++)\.([\w$]++)(?! = )")
_ENDING = re.compile(r"(?:/index)?(?:\.[cm]?[jt]sx?)?$")


class Scripted(Language):
    """Each file is a namespace, and its top level runs."""

    is_code = nests_declarations = True
    entry_points = ("",)
    builtins: ClassVar[frozenset[str]]  # Those that a file may also import or declare.

    # For the quick looks. The one group that matches is the name; a constant has a name and a string.
    # Each alternative starts with a plain letter, which lets a search skip most of the text.
    function_names: ClassVar[re.Pattern[bytes]]
    value_names: ClassVar[re.Pattern[bytes]]
    not_code: ClassVar[re.Pattern[str]]
    # Finds each `module` that a file names, at any depth, with the `members` that it takes from it.
    import_form: ClassVar[re.Pattern[bytes]]
    _constant = re.compile(r"""(?m)^(?:export )?(?:const )?(\w+)(?:: \w+)? = (["'])([^"'\\\n]*)\2;?$""")
    _definition = re.compile(r"(?m)^[ \t]++(?:const |let )?(\w++) = (.*?);?$")

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        found = (self.function_names if functions else self.value_names).findall(b"\n" + data)
        names = b"\n".join(each if isinstance(each, bytes) else b"".join(each) for each in found)
        return set(decode(names).lower().replace("'", '"').split("\n")) - {""}

    def names(self, data: bytes) -> Names:
        """Raises `ParseError`."""
        raise NotImplementedError

    def unbound(self, data: bytes) -> frozenset[str]:
        found = self.names(data)
        return frozenset(filter(found.is_unbound, found.used - self.builtins))

    def imported(self, source: str) -> set[str]:
        """A member may be a module too."""
        found = list(self.import_form.finditer(source.encode()))
        steps = (WORD.findall(_ENDING.sub("", decode(each["module"])))[-1:] or [""] for each in found)
        return {*chain(*steps), *WORD.findall(decode(b" ".join(each["members"] or b"" for each in found)))}

    def qualified(self, data: bytes, sources: Mapping[str, str]) -> Iterator[tuple[Link, int]]:
        """Each use of a member through the name that an import binds."""
        for line, code in enumerate(self.code_of(decode(data)).split("\n") if sources else (), 1):
            found = () if code.lstrip().startswith(("import ", "from ")) else _QUALIFIED.findall(code)
            yield from ((Link(sources[name], member), line) for name, member in found if name in sources)

    def needs_import(self, path: str, data: bytes, imported: Fact) -> bool:
        name = imported.slot.removeprefix("import ")
        return name.encode() in data and (found := self.names(data)).is_unbound(name) and name in found.used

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

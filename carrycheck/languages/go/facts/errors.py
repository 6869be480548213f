"""The variable `err`, which nearly every statement declares or sets, whichever comes first."""

from __future__ import annotations

from collections.abc import Collection

from carrycheck.languages.go import syntax
from carrycheck.languages.go.scopes import Scopes, sides
from carrycheck.languages.go.syntax import text, walk


def declared_once(lines: list[str], changed: Collection[int]) -> list[str]:
    """Within the functions that hold a changed row."""
    lines = list(lines)
    if not any("err" in lines[row] for row in changed if row < len(lines)):
        return lines
    for function in syntax.parse("\n".join(lines).encode("utf-8", "surrogateescape")).functions:
        if any(function.node.start_point[0] <= row <= function.node.end_point[0] for row in changed):
            scopes = Scopes(function.node)
            for node in (each for each in walk(function.node) if each.type == "short_var_declaration"):
                names = [name for name in sides(node)[0] if text(name) != "_"]
                if (
                    [text(name) for name in names] == ["err"]
                    and (local := scopes.of(names[0]))
                    and local.node != names[0]
                ):
                    lines[node.start_point[0]] = lines[node.start_point[0]].replace(" := ", " = ", 1)
    return lines

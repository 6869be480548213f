"""Values of `carries.yaml` as text, the way people write them."""

from __future__ import annotations

import sys
from typing import Any

import yaml

_WIDTH = 100


class Words(list[str]):
    """A list of short words, which reads better across a line than down a page."""


class Sentence(str):
    """Always in quotes, so that whatever is typed over it stays one value."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        is_plain = text.isprintable() and not isinstance(text, Sentence) and "##[" not in text
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), None if is_plain else '"')

    def write_plain(self, text: str, split: bool = True) -> None:
        super().write_plain(text, False)

    def write_single_quoted(self, text: str, split: bool = True) -> None:
        super().write_single_quoted(text, False)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        super().write_double_quoted(text, False)


_Dumper.add_representer(Words, lambda dumper, words: dumper.represent_sequence("tag:yaml.org,2002:seq", words, True))
_Dumper.add_representer(Sentence, _Dumper.text)
_Dumper.add_representer(str, _Dumper.text)


def block(data: Any) -> str:
    """GitHub's runner obeys `##[command]` anywhere in a log. Within double quotes, the escape reads the same."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH).replace("##[", "##\\x5b")


def one_line(data: Any) -> str:
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize, default_flow_style=True
    ).strip()

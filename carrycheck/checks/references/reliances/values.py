"""Keys of a values file that the chart's templates read, and no longer do. Helm ignores those in silence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache
from posixpath import basename, dirname

from carrycheck.checks.references import rules
from carrycheck.conventions import roles
from carrycheck.conventions.paths import is_under, joined
from carrycheck.errors import Unreadable
from carrycheck.findings import Finding
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml import Node

_Key = tuple[str, ...]

_READ = re.compile(r"""\.Values((?:\)*\.\w+)*)((?: +"[^"\n]+")*)""")
_WHOLE = re.compile(
    r"\b(?:to\w++|range(?: [^:{}]{0,80}:=)?) \(?\$?\.Values([.\w]*+)"
    r"|\.Values([.\w]{0,200}+)(?= *\||(?s:.{0,200}?)(?:to\w{4,10}|range|:=) [.$]\w* )"
)
_LEAST_SHARE, _LEAST_SHARE_IF_NAMED = 0.8, 0.5  # A name with `values` in it is evidence of its own.
_COMMENT = re.compile(r"(?s)\{\{-? */\*.{0,5000}?\*/")


def subjects(tree: Snapshot, touched: list[str]) -> list[str]:
    if not any(tree.files("Chart.yaml")):
        return []
    paths = (path for path in touched if path.endswith((".yaml", ".yml")) and path in tree and not roles.is_ci(path))
    return [path for path in paths if not re.search(r"(?:^|/)(?:templates/|crds?/|Chart\.|kustomization\.)", path)]


def faults(tree: Snapshot, base: Snapshot, file: str) -> Iterator[Finding]:
    folders = [dirname(path) for path in tree.files("Chart.yaml") if path in base and not roles.is_foreign(path)]
    above = sorted((folder for folder in folders if is_under(file, folder)), key=len)[-1:]
    changed = [path for path in tree.differs_from(base) if "templates/" in path]
    folders = [folder for folder in above or folders if any(is_under(path, folder) for path in changed)]
    is_named = "values" in file.lower()
    if folders and not above:  # It is for the chart that has most of its topmost keys, if that is most of them.
        own = tree.parsed(file, _topmost)
        defaults = ((folder, path) for folder in folders if (path := joined(folder, "values.yaml")) in base)
        share, folder = max(((len(own & base.parsed(path, _topmost)), x) for x, path in defaults), default=(0, ""))
        folders = [folder] if share > len(own) * (_LEAST_SHARE_IF_NAMED if is_named else _LEAST_SHARE) else []
    if not folders:
        return
    try:
        keys = _leaves_of(tree, file)
    except Unreadable:
        if is_named and b"{{" not in tree.read(file):
            raise
        return
    [folder] = folders
    before, now = _chart(base, folder), _chart(tree, folder)
    for key, node in keys.items():
        if before.reads(key) and (not now.reads(key) or _is_dropped_within(before, now, key)):
            name, heir = ".".join(key), _heir(before, now, key)
            yield rules.NAME_GONE.finding(
                file,
                f"It sets {name}, which no template of {folder or 'the chart'} reads now"
                f"{f'; it seems to be {heir}' * bool(heir)}.",
                symbol=name,
                line=node.line,
                impact=roles.impact_of(file),
                old=name,
                new=heir or None,
            )


def _topmost(data: bytes) -> set[bytes]:
    return set(re.findall(rb"\n([\w-]+):", b"\n" + data))


def _is_dropped_within(before: _Chart, now: _Chart, key: _Key) -> bool:
    """Under `with .Values.server`, a key is read by its last name alone."""
    named = [bool(re.search(rf"\.{re.escape(key[-1])}\b", chart.text)) for chart in (before, now)]
    is_default = [key in chart.defaults for chart in (before, now)]
    return named == is_default == [True, False] and not any(key[:length] in now.wholes for length in range(len(key)))


def _heir(before: _Chart, now: _Chart, key: _Key) -> str:
    """A new key that ends alike, or else has the same default beside it, or else is spelt alike."""
    fresh = sorted(each for each in {*now.defaults, *now.paths} - {*before.defaults, *before.paths} if each)
    old = before.defaults.get(key)
    alike = [x for x in fresh if x[-1] == key[-1]] or [
        x
        for x in fresh
        if old and old.text and x[:-1] == key[:-1] and x in now.defaults and now.defaults[x].text == old.text
    ]
    return "".join(get_close_matches(".".join(key), [".".join(x) for x in alike or fresh], 1, 0 if alike else 0.6))


def _leaves_of(tree: Snapshot, file: str) -> dict[_Key, Node]:
    def leaves(node: Node, key: _Key) -> Iterator[tuple[_Key, Node]]:
        yield from [(key, node)] if key and not node.mapping else ()
        for name, inner in node.mapping.items():
            yield from leaves(inner, (*key, name))

    return (
        {key: node for root in tree.parsed(file, yaml.parse) for key, node in leaves(root, ())} if file in tree else {}
    )


class _Chart:
    def __init__(self, tree: Snapshot, folder: str) -> None:
        self._tree, self._folder = tree, folder

    @cached_property
    def defaults(self) -> dict[_Key, Node]:
        return _leaves_of(self._tree, joined(self._folder, "values.yaml"))

    @cached_property
    def text(self) -> str:
        """Also the files that a template may pass through `tpl`."""
        files = (
            x for x in self._tree.files() if is_under(x, self._folder) and not x.endswith((".md", ".tgz", ".gotmpl"))
        )
        texts = (self._tree.text(x) for x in files if "templates/" in x or (self._folder and "crds/" not in x))
        return _COMMENT.sub("", "\n".join(text for text in texts if "{{" in text))

    @cached_property
    def paths(self) -> set[_Key]:
        """What the templates name. All under a subchart's name is that one's to read."""
        found = set()
        for read in _READ.finditer(self.text):
            is_index = self.text.endswith(("index ", "index $"), 0, read.start())
            found.add((*re.findall(r"\w+", read[1]), *re.findall(r'"([^"]+)"', read[2] * is_index)))
        inner = (x for x in self._tree.files("Chart.yaml") if is_under(x, joined(self._folder, "charts")))
        found |= {(name,) for path in inner for name in (basename(dirname(path)), "global")}
        for root in self._tree.parsed(joined(self._folder, "Chart.yaml"), yaml.parse):
            for each in listed.sequence if (listed := root.get("dependencies")) else ():
                found |= {(each.text_at("alias") or each.text_at("name"),), ("global",), ("tags",)}
                found |= {tuple(x.strip().split(".")) for x in each.text_at("condition").split(",")}
        return found

    @cached_property
    def wholes(self) -> set[_Key]:
        """Those that are passed on or written out, and not only tested or opened."""
        opened = {
            tuple(read[1].split(".")[1:])
            for read in re.finditer(r"(?:if|with|and|or|not|:=) \$?\.Values([.\w]*)", self.text)
        }
        return (self.paths - opened) | {tuple("".join(each).split(".")[1:]) for each in _WHOLE.findall(self.text)}

    @cached_property
    def _on_the_way(self) -> set[_Key]:
        return {path[:length] for path in self.paths for length in range(len(path))}

    def reads(self, key: _Key) -> bool:
        return key in self._on_the_way or any(key[:length] in self.paths for length in range(len(key) + 1))


_chart = lru_cache(maxsize=8)(_Chart)  # Values files share their chart.

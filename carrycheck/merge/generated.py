"""Files that a tool writes, and the command that writes them."""

from __future__ import annotations

import re
import shlex
from posixpath import basename, dirname, join

from carrycheck.conventions.roles import is_bulky, is_generated, is_lock_file, vendored_root
from carrycheck.git.attributes import is_marked_generated
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.matching.trees import Trees

_LOCKED_BY = {
    "go.sum": "go mod tidy",
    "go.work.sum": "go work sync",
    "package-lock.json": "npm install",
    "npm-shrinkwrap.json": "npm install",
    "yarn.lock": "yarn install",
    "pnpm-lock.yaml": "pnpm install",
    "poetry.lock": "poetry lock",
    "uv.lock": "uv lock",
    "Pipfile.lock": "pipenv lock",
    "Cargo.lock": "cargo update --workspace",
    "Chart.lock": "helm dependency update",
    "Gemfile.lock": "bundle lock",
}
_GENERATOR = re.compile(rb"(?i)generated (?:by|with|using) ([\w./-]*\w)")
_DIRECTIVE = re.compile(rb"(?m)^//go:generate .*")
_TARGET = re.compile(rb"(?m)^([\w-]+) *:(?!=).*((?:\n\t.*)*)")
_USUAL_TARGETS = (b"generate", b"codegen", b"gen", b"manifests", b"update")


def command_for(trees: Trees, tree: Snapshot, path: str, content: bytes) -> str | None:
    """None for a file that people write, and "" where no command is found."""
    folder = dirname(path)
    if (root := vendored_root(path)) and path not in trees.unpatched:
        return _within(dirname(root[:-1]), "go mod vendor" if root.endswith("vendor/") else "npm install")
    if is_lock_file(path):
        return _within(folder, _LOCKED_BY.get(basename(path), ""))
    is_schema = is_bulky(content) and language_of(path).is_data and b"\nkind: CustomResourceDefinition" in content
    if root or not (is_generated(content, path) or is_schema or is_marked_generated(trees.base, path)):
        return None
    named = _GENERATOR.search(content)
    tool = named[1].rpartition(b"/")[2].lower() if named else b"controller-gen" if is_schema else b"\0"
    directives = (found for each in trees.folder(tree, folder) for found in _DIRECTIVE.findall(trees.read(tree, each)))
    if named and any(tool in each.lower() for each in directives):
        return f"go generate ./{folder}"
    while True:
        targets = dict(_TARGET.findall(trees.read(tree, join(folder, "Makefile"))))
        usual = (name for name in ((b"manifests",) * is_schema + _USUAL_TARGETS) if name in targets)
        uses = (name for name, recipe in targets.items() if tool in recipe.lower().replace(b"_", b"-"))
        if target := next(usual, None) or next(uses, None):
            return f"make {f'-C {folder} ' * bool(folder)}{target.decode()}"
        if not folder:
            return named[1].decode() if named else ""
        folder = dirname(folder)


def _within(folder: str, command: str) -> str:
    return f"cd {shlex.quote(folder)} && {command}" if folder and command else command

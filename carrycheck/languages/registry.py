"""Any file as units of facts, so that two versions compare by what they say and not by how it is written."""

from __future__ import annotations

from functools import cache

from carrycheck.languages.data.packages import manifest_of
from carrycheck.languages.data.yaml_facts import YAML
from carrycheck.languages.go.facts import GO
from carrycheck.languages.go.gomod_facts import GOMOD
from carrycheck.languages.language import OPAQUE, Language, Outline
from carrycheck.languages.python import PYTHON
from carrycheck.languages.text import dialects as text
from carrycheck.languages.typescript import TYPESCRIPT
from carrycheck.languages.units import Unit, bare_name

__all__ = ["OPAQUE", "Language", "Outline", "Unit", "bare_name", "language_of", "vendor_manifest"]


@cache
def language_of(path: str) -> Language:
    name = path.rpartition("/")[2]
    if name.endswith(".go"):
        return GO
    if name.endswith(PYTHON.endings):
        return PYTHON
    if name.endswith(TYPESCRIPT.endings):
        return TYPESCRIPT
    if name in ("go.mod", "go.work"):
        return GOMOD
    if manifest := manifest_of(path):
        return manifest
    if name.endswith((".yaml", ".yml", ".json", ".tpl")) or name in (
        "Kustomization",
        "OWNERS",
        "OWNERS_ALIASES",
        "PROJECT",
    ):
        return YAML
    return text.dialect_of(name)


def vendor_manifest(root: str) -> tuple[str, str]:
    """The file that says what a vendored folder should hold, and the one that its tool rewrites on every run."""
    return root.removesuffix("vendor/") + "go.mod", f"{root}modules.txt"

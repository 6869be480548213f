"""The files that can say something of a CRD."""

import re

from carrycheck.conventions.roles import is_vendored

SUFFIXES = (".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl", ".yaml.in")
API_FILE = re.compile(r"(?:^|/)(?:apis?|v\d+(?:(?:alpha|beta)\d+)?)/|types[^/]*$")


def is_read(path: str) -> bool:
    return (path.endswith(SUFFIXES) or (path.endswith(".go") and bool(API_FILE.search(path)))) and not is_vendored(path)

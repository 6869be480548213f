"""The files that can say something of a CRD."""

import re

SUFFIXES = (".yaml", ".yml", ".json", ".tpl", ".tmpl", ".gotmpl", ".yaml.in")
API_FILE = re.compile(r"(?:^|/)(?:apis?|v\d+(?:(?:alpha|beta)\d+)?)/|types[^/]*$")

"""What a program does, by its language's own tools: a digest of its effects, or None if it is broken."""

import json
import re
import subprocess
import sys
import tempfile
from hashlib import sha1
from pathlib import Path

from benchmarks.behaviour.manifests import meaning
from benchmarks.behaviour.programs import NAMES

_KITS = Path(__file__).parent / "kits"
_SCRIPTS = {"python": [sys.executable, "-B", _KITS / "kit.py"], "typescript": ["node", _KITS / "kit.js"]}
_GO_FLAGS = ("-trimpath", "-gcflags=-N -l")


def _go_function(kind, name):
    if kind == "failure":
        return f'var {name} = failure("{name}")'
    result = {"test": "bool", "step": "error"}.get(kind, "int")
    return f'func {name}(all ...int) {result} {{ return {kind}("{name}", all) }}'


def _go(folder, programs):
    """The command that runs those which compile."""
    named = "\n".join(["package kit", *(_go_function(kind, name) for kind in NAMES for name in NAMES[kind])])
    kit = {"kit/kit.go": (_KITS / "kit.go").read_text(), "kit/named.go": named}
    _write(folder, kit | {"go.mod": "module example.com\ngo 1.22\n"})
    said = subprocess.run(["go", "build", *_GO_FLAGS, "./..."], cwd=folder, capture_output=True, text=True).stderr
    broken = set(re.findall(r"\b(p\w+)/app", said))
    sound = [name for name, files in programs.items() if name not in broken and "func Serve(" in str(files)]
    imports = "".join(f'import {name} "example.com/{name}/app"\n' for name in sound)
    calls = "".join(f'kit.Run("{name}", {name}.Serve)\n' for name in sound)
    _write(folder, {"main.go": f'package main\nimport "example.com/kit"\n{imports}func main() {{\n{calls}}}\n'})
    return ["go", "run", *_GO_FLAGS, "."]


def _write(folder, files):
    for path, text in files.items():
        Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, path).write_text(text)


def behaviours(language, programs):
    """Each program is a dict of its files."""
    if language == "yaml":
        return list(map(meaning, programs))
    names = ["p" + sha1(repr(sorted(each.items())).encode()).hexdigest()[:12] for each in programs]  # For Go's cache.
    by_name = dict(zip(names, programs, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        for name, files in by_name.items():
            _write(Path(folder, name), files)
        command = _go(folder, by_name) if language == "go" else [*_SCRIPTS[language], json.dumps(NAMES)]
        said = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    return list(map(dict(map(str.split, said.splitlines())).get, names))

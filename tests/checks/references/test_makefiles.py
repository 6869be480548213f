import os
import shutil
import subprocess

import pytest

from carrycheck.checks.references.makefiles import Makefile
from carrycheck.checks.references.paths import Paths
from carrycheck.git.repository import Repository
from carrycheck.languages.build import shell

INCLUDED = {"mk/a.mk": "A = included\n", "mk/b.mk": "B = too\n"}
SHOW = '\nall:\n\t@show $(A) $(B) "$${GOFLAGS:-none}"\n'


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("text", "overrides", "env"),
    [
        ("A = $(B)1\nB := 2\nB += 3\nA ?= 4", {}, {}),
        ("A = 1\noverride B += 2", {"A": "a", "B": "b"}, {}),
        ("A = 1\nB = 2\nC = ends in \\\\\nA = 3", {}, {}),
        ("A = 1\nB = 2\ndefine outer\ndefine inner\nendef\nA = 3\nendef", {}, {}),
        ("include mk/*.mk", {}, {}),
        ("A = 1\nB = 2\nGOFLAGS = -tags=private", {}, {}),
        ("A = 1\nB = 2\nexport GOFLAGS = -tags=$(A)", {}, {}),
        ("A = 1\nB = 2\nGOFLAGS = -tags=a\nexport B GOFLAGS", {}, {}),
        ("A = 1\nB = 2\nall: export GOFLAGS := -tags=own", {}, {}),
        ("A = 1\nB = 2\nGOFLAGS ?= -tags=a", {}, {"GOFLAGS": "-tags=outer"}),
        ("A = 1\nB = 2\nGOFLAGS = -tags=a", {"GOFLAGS": "-tags=given"}, {}),
    ],
)
def test_it_agrees_with_make(fork, tmp_path, text, overrides, env):
    files = {"Makefile": text + SHOW, **INCLUDED}
    folder = tmp_path / "run"
    (folder / "mk").mkdir(parents=True)
    for name, content in {**files, "show": '#!/bin/sh\necho "$@"\n'}.items():
        (folder / name).write_text(content)
        (folder / name).chmod(0o755)
    command = ["make", "all", *(f"{name}={value}" for name, value in overrides.items())]
    environment = {"PATH": f"{folder}:{os.environ['PATH']}", **env}
    printed = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True).stdout

    commit = fork.commit("Start", files)
    with Repository(fork.path) as repo:
        paths = Paths(repo.snapshot(commit), ())
        makefile = Makefile(paths, "Makefile", "", tuple(overrides.items()), tuple(env.items()))
    [(_, script)] = makefile.scripts("all")
    assert list(shell.commands(script)[0].words[1:]) == printed.split()

import shutil
import subprocess

import pytest

from carrycheck.languages.build import shell
from carrycheck.languages.ci.jobs import UNKNOWN, script_of


def shown_by(text, cwd="/work"):
    found = shell.commands(script_of([(text, 1)], cwd, {}))
    return [(command.cwd, *command.words[1:]) for command in found if command.words[0] == "show"]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "text",
    [
        'A=x; B="$A y"; show $B "$B" \'$B\' ${C:-d/e} a\\ b " $A/${A}"',
        "P=(a 'b c'); P+=(d); show \"${P[@]}\"",
        "F=a/b/c.tar.gz; show ${F%/*} ${F##*/} ${F%%.*} ${F#*/}",
        "cd a && show 1; (cd b; show 2); show 3; cd b | true; show 4",
        "pushd a/b >/dev/null; show 1; popd >/dev/null; show 2; cd a; cd - >/dev/null; show 3",
        'D=$(cd "$(dirname a/b/c.sh)/.." && pwd); show "$D"',
        'f() { local x=$2; cd "$1"; show "$x" "$@"; }; f a 2; show 3',
        "for d in a a/b; do (cd $d && show \\\n $d); done",
    ],
)
def test_it_agrees_with_bash(tmp_path, text):
    (tmp_path / "a/b").mkdir(parents=True)
    show = 'show() { printf \'%s\\t\' "$PWD" "$@"; echo; }\n'
    done = subprocess.run(["bash", "-c", show + text], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert shown_by(text, str(tmp_path)) == [tuple(line.split("\t")[:-1]) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if a; then cd x; fi; show", (UNKNOWN,)),
        ("A=1; if a; then A=2; fi; show $A", ("/work", UNKNOWN)),
        ('if [ -z "$A" ]; then A=2; fi; show $A', ("/work", "2")),
        ("A=1; read -r A; show $(date)$A", ("/work", UNKNOWN * 2)),
        ('A=(); A[$n]=x; show "${A[@]}"', ("/work", UNKNOWN)),
        ('A=(); for a in "${A[@]}"; do show $a; done', ("/work", UNKNOWN)),
        ("f() { f; f; }; f; show", ("/work",)),
        ("true && " * 2000 + "show", ("/work",)),
        ("A=x; " + "A=$A$A; " * 60 + "cd ${A:0:1}; show", (UNKNOWN,)),
    ],
    ids=range(9),
)
def test_what_only_a_run_could_tell_is_unknown(text, expected):
    assert shown_by(text) == [expected]

"""The real program, on the sample fork and on bad input."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from carrycheck import audit, checks
from carrycheck.checks import hygiene
from carrycheck.report import render
from tests.support import ROOT, Mode, carrycheck

SNAPSHOTS = Path(__file__).parent / "snapshots"
COMMAND = [sys.executable, "-m", "carrycheck"]
ENV = {"PYTHONPATH": str(ROOT)}


@pytest.mark.parametrize(
    ("name", "args", "status"),
    [("verify.txt", ["verify"], 1), ("verify.md", ["verify", "--format", "markdown"], 1), ("list.txt", ["list"], 0)],
)
def test_the_samples_whole_output(sample, name, args, status):
    """To accept a change, run with UPDATE_SNAPSHOTS=1."""
    done = carrycheck(*args, cwd=sample)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(done.stdout)
    assert (done.returncode, done.stderr, done.stdout) == (status, "", (SNAPSHOTS / name).read_text())


def test_the_sample_shows_every_check(sample):
    assert {each.check for each in audit.verify(sample).findings if each.severity != "note"} == set(checks.NAMES)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--fail-on", "never"], 0),
        (["--check", "hygiene"], 0),
        (["--check", "hygiene", "--fail-on", "warning"], 1),
        (["--check", "carries", "--strict"], 1),
    ],
)
def test_exit_codes(sample, flags, status):
    assert carrycheck("verify", *flags, cwd=sample).returncode == status


def test_strict_fails_on_what_was_not_checked(fork):
    fork.sync(
        {"a.go": "package a\n"}, {"a.go": "package a\nfunc f() { ( a }\n"}, head={"a.go": "package a\nfunc f() { ( }\n"}
    )
    assert [carrycheck("verify", *fork.flags, *strict).returncode for strict in ([], ["--strict"])] == [0, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--repo", "/"], "is not a git repository"),
        (["--repo", "absent"], "is not a folder"),
        (["--base", "nope"], "no commit 'nope' (the base, from --base)"),
        (["--head=--output=written"], "no commit '--output=written'"),
        (["--format", "pdf"], "'pdf' is none of"),
        (["--fail-on", "always"], "'always' is none of"),
        (["--check", "all"], "There is no check 'all'"),
        (["--companion", "ci"], "takes NAME=DIR"),
        (["--config", "absent.yaml"], "absent.yaml: no such file"),
        (["--output", "absent/report.txt"], "Cannot write absent/report.txt"),
        (["--output", "/dev/full"], "No space left"),
        (["--fetch", "--upstream-url", "ext::touch written"], "transport 'ext' not allowed"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(sample, flags, message):
    done = carrycheck("verify", *flags, cwd=sample)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not (sample / "written").exists()


def test_one_run_writes_several_formats_and_json_renders_again(sample, tmp_path):
    done = carrycheck(
        "verify", "--format", f"json={tmp_path}/a.json", "--format", f"markdown={tmp_path}/a.md", cwd=sample
    )
    assert done.stdout.startswith("Failed: ")
    again = carrycheck("report", tmp_path / "a.json", "--format", "markdown")
    assert (again.returncode, again.stdout) == (1, (tmp_path / "a.md").read_text())
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.json", "a.md"]


@pytest.mark.parametrize(("env", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_at_a_terminal(sample, env, has_colour):
    reader, terminal = pty.openpty()
    env = os.environ | ENV | {"TERM": "xterm", "NO_COLOR": ""} | env
    subprocess.run([*COMMAND, "verify", "--check", "hygiene"], cwd=sample, stdout=terminal, env=env, check=True)
    assert (b"\x1b[" in os.read(reader, 10_000)) == has_colour


def test_a_closed_pipe_keeps_the_verdict_and_prints_nothing(sample):
    with subprocess.Popen(
        [*COMMAND, "verify"], cwd=sample, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | ENV
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def large_sync(fork, count):
    def files(extra):
        return {
            f"p/f{n}.go": f"package p\n\nfunc f{n}() {{\n{extra}\n" + "a(b, c)\n" * 100 + "}\n" for n in range(count)
        }

    return fork.sync(files(""), files("ours()"), files("theirs()"))


def test_two_processes_give_the_report_of_one(fork):
    done = carrycheck("verify", *large_sync(fork, 120).flags, "--format", "json")
    assert done.stdout == render(fork.verify(), "json")


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="It watches the processes through /proc.")
def test_ctrl_c_leaves_no_report_and_no_process(fork, tmp_path):
    command = [*COMMAND, "verify", *map(str, large_sync(fork, 1500).flags), "--output", tmp_path / "report.txt"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | ENV, start_new_session=True) as process:

        def family():
            found = []
            for stat in Path("/proc").glob("[0-9]*/stat"):
                try:
                    state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
                    found += [stat.with_name("cmdline").read_text()] * (int(group) == process.pid and state != "Z")
                except OSError:
                    continue
            return found

        while process.poll() is None and not any("cat-file" in each for each in family()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), b"Traceback" in process.stderr.read()) == (130, False)
    assert family() == []
    assert [file.name for file in tmp_path.iterdir()] == ["fork"]


def test_a_crash_in_one_check_keeps_the_others_findings(sample, monkeypatch):
    from typer.testing import CliRunner

    from carrycheck.cli import application

    monkeypatch.setattr(hygiene, "run", lambda context: 1 / 0)
    done = CliRunner().invoke(application(), ["verify", "--repo", str(sample)])
    assert done.exit_code == 2
    assert done.stdout.startswith("Incomplete") and "The hygiene check crashed" in done.stdout
    assert "utils.InjectAuthSidecar" in done.stdout


def test_git_settings_change_no_result_and_nothing_of_the_repositorys_runs(fork, tmp_path):
    attributes = {".gitattributes": "* filter=x diff=x merge=x\n", "out": Mode("120000", str(tmp_path))}
    fork.sync({"é.sh": "a\n", "b.sh": "b\n", **attributes}, {"é.sh": "a\nours\n"}, {"c.sh": "c\n"})
    fork.git("checkout", "--quiet", "--force", "sync")
    expected = carrycheck("verify", "--format", "json", cwd=fork.path)
    assert [each["path"] for each in json.loads(expected.stdout)["findings"]] == ["é.sh"]

    trap = tmp_path / "hooks/trap"
    trap.parent.mkdir()
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    trap.chmod(0o755)
    for hook in ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"):
        (trap.parent / hook).symlink_to(trap)
    programs = [
        "filter.x.clean",
        "filter.x.smudge",
        "filter.x.process",
        "diff.x.textconv",
        "diff.x.command",
        "diff.external",
    ]
    settings = dict.fromkeys([*programs, "core.fsmonitor", "core.pager", "gpg.program"], trap)
    settings |= dict.fromkeys(
        ["diff.noprefix", "core.quotepath", "core.autocrlf", "log.showSignature", "filter.x.required"], "true"
    )
    settings |= {
        "color.ui": "always",
        "diff.renames": "copies",
        "core.hooksPath": trap.parent,
        "i18n.logOutputEncoding": "UTF-16",
    }
    for name, value in settings.items():
        fork.git("config", name, value)
    (fork.path / "b.sh").write_bytes(b"b\r\n")
    os.utime(fork.path / ".git/index", (1, 1))  # Every file's time is now in doubt, so git would compare contents.
    done = carrycheck(
        "verify", "--format", "json", cwd=fork.path, env={"LC_ALL": "C", "LANGUAGE": "de", "GIT_DIR": "/absent"}
    )
    assert (done.stdout, done.stderr) == (expected.stdout, "")
    assert not (tmp_path / "ran").exists()

"""Waivers as a maintainer uses them, over two syncs."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from carrycheck import config
from carrycheck.config.editing import locked
from carrycheck.findings import Severity
from carrycheck.report import render
from tests.support import carrycheck

LABEL, PROXY = "\tlabels.AddOwner(pod)\n", "\tauth.InjectProxy(pod)\n"
UNBOUND = "waivers:\n  - {rule: carry-lost, match: buildPod, reason: 'Agreed: no label.'}  # March.\n"
DECLARED = """carries:
  - id: proxy
    why: Only the proxy may be reached.
    require:
      - {call: auth.InjectProxy, in: buildPod}
      - {call: labels.AddOwner, in: buildPod}
"""
LOST = ("error", "carry-lost", "pod.go", "buildPod")


def still_open(report):
    active = (*report.active(Severity.ERROR), *report.active(Severity.WARNING))
    return [(each.severity.value, each.rule, each.path, each.symbol) for each in active]


def pod(*carried):
    return {"pod.go": f"package app\n\nfunc buildPod(pod *Pod) {{\n\tprepare(pod)\n{''.join(carried)}}}\n"}


def synced(fork, kept=(), settings=None, base_settings=None):
    """A sync that keeps only some of two calls, checked out."""
    before, after = ({"carries.yaml": each} for each in (base_settings, settings or base_settings))
    fork.sync(pod(), base=pod(LABEL, PROXY) | before, upstream={"NEWS": "1.1"}, head=pod(*kept) | after)
    return checked_out(fork)


def checked_out(fork):
    fork.git("checkout", "--force", "--detach", fork.revisions.pop("head"))
    return fork


def waive(fork, *words, status=0):
    done = carrycheck("waive", *words, *fork.flags)
    assert done.returncode == status, done.stderr
    return done


def error(fork):
    return fork.verify().active(Severity.ERROR)[0]


def waivers_of(fork):
    return config.parse("", (fork.path / "carries.yaml").read_bytes()).waivers


def test_a_waiver_does_not_hide_what_the_next_sync_loses_in_its_place(fork):
    waive(synced(fork, [PROXY]), error(fork).id, "--reason", 'Agreed: "no" label # at all')
    assert still_open(fork.verify()) == []
    settings, first = {"carries.yaml": (fork.path / "carries.yaml").read_text()}, fork.revisions["upstream"]
    base = fork.commit("Waive the label", settings, fork.git("rev-parse", "HEAD"))
    upstream = fork.commit("Release 1.2", {"NEWS": "1.2"}, first)
    head = fork.commit("Merge upstream v1.2.0", settings, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": first, "base": base, "upstream": upstream, "head": head}
    assert [row[:2] for row in still_open(fork.verify())] == [LOST[:2], ("warning", "waiver-unused")]


def test_a_loss_that_grows_is_an_error_again_and_waivers_add_up(fork):
    waive(synced(fork, [PROXY]), error(fork).id, "--reason", "No label.")
    (fork.path / "pod.go").write_text(pod()["pod.go"])
    assert still_open(fork.verify()) == [LOST] and "does not accept" in error(fork).evidence[-1]
    waive(fork, error(fork).id, "--reason", "No proxy.")
    assert still_open(fork.verify()) == []


def test_a_loss_that_shrinks_stays_waived(fork):
    waive(synced(fork), error(fork).carry, "--reason", "Both may go.", "--until", "2999-01-31")
    (fork.path / "pod.go").write_text(pod(PROXY)["pod.go"])
    assert still_open(fork.verify()) == [] and str(waivers_of(fork)[0].until) == "2999-01-31"


def test_waiving_again_only_restates(fork):
    name = error(synced(fork)).id
    for reason in ("First.", "First.", "Second."):
        waive(fork, name, "--reason", reason)
        assert [each.reason for each in waivers_of(fork)] == [reason]


def test_an_old_waiver_without_facts_says_what_it_hides_and_how_to_bind_it(fork):
    report = synced(fork, [LABEL], base_settings="# Ours.\n" + UNBOUND).verify()
    (warning,) = (each for each in report.findings if not each.waived and each.severity != "note")
    assert warning.rule == "waiver-unbound" and "auth.InjectProxy" in warning.message and not report.failed
    command = shlex.split(warning.remedy.partition(": carrycheck ")[2])
    assert carrycheck(*command, cwd=fork.path).returncode == 0
    (waiver,) = waivers_of(fork)
    assert waiver.facts and waiver.reason == "Agreed: no label." and still_open(fork.verify()) == []
    assert (fork.path / "carries.yaml").read_text().startswith("# Ours.\n")


def test_a_waiver_without_facts_that_comes_with_the_sync_draws_no_warning(fork):
    assert still_open(synced(fork, settings=UNBOUND).verify()) == []


def test_prune_removes_what_has_ended_or_matches_nothing(fork):
    stale = "  - {rule: carry-lost, match: other, reason: Gone.}\n  - {id: a, reason: Past., until: 2001-01-01}\n"
    waive(synced(fork, settings=f"{UNBOUND}{stale}# The end.\n"), "--prune")
    assert (fork.path / "carries.yaml").read_text() == f"{UNBOUND}# The end.\n"


def test_prune_keeps_what_it_could_not_judge(fork):
    checked_out(fork.release({"carries.yaml": UNBOUND}))
    assert "Kept the waiver" in waive(fork, "--prune").stderr and len(waivers_of(fork)) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nope", "--reason", "a"], "no finding or carry with the id nope"),
        (["ID"], "together with --reason"),
        (["ID", "--reason", " "], "needs a reason"),
        (["ID", "--reason", "a", "--until", "2001-01-01"], "that day has passed"),
        (["ID", "--reason", "a", "--until", "soon"], "--until"),
        (["ID", "--prune"], "on its own"),
    ],
)
def test_bad_input_writes_nothing(fork, words, cause):
    name = error(synced(fork)).id
    assert cause in waive(fork, *(name if each == "ID" else each for each in words), status=2).stderr
    assert not (fork.path / "carries.yaml").exists()


@pytest.mark.parametrize("form", ["markdown", "terminal"])
def test_the_ids_in_a_report_cover_a_folded_finding(fork, form):
    old = {f"deploy/{n}.yaml": f"name: app{n}\n" for n in range(5)}
    fork.sync(old, base={path: f"{text}secure: true\n" for path, text in old.items()}, upstream={"NEWS": "1.1"})
    text = render(report := checked_out(fork).verify(), form)
    assert len(still_open(report)) == 5 and text.count("carrycheck waive") == 1
    (ids,) = re.findall(r"[\[>]((?:[0-9a-f]{12} ?)+)[\]<]", text)
    waive(fork, *ids.split(), "--reason", "Say here why this is acceptable.")
    assert {row[1] for row in still_open(fork.verify())} == {"waiver-unexplained"}


def test_a_declared_loss_is_one_error_of_one_carry(fork):
    report = synced(fork, base_settings=DECLARED).verify()
    assert still_open(report) == [("error", "declared-broken", "pod.go", "proxy")]
    (carry,) = report.carries
    assert carry.title == "Only the proxy may be reached (proxy)" and len(carry.findings) == 3
    assert {each.id for each in report.findings if each.carry} == {report.findings[0].id, *report.findings[0].folded}


@pytest.mark.parametrize("name", [None, "proxy"])
def test_waiving_that_error_accepts_all_that_it_speaks_for(fork, name):
    waive(synced(fork, base_settings=DECLARED), name or error(fork).id, "--reason", "It may go.")
    assert still_open(fork.verify()) == []


def test_a_waived_declaration_does_not_silence_the_loss(fork):
    settings = DECLARED + "waivers: [{rule: declared-broken, match: proxy, reason: Later.}]\n"
    assert still_open(synced(fork, settings=settings, base_settings=DECLARED).verify()) == [LOST]


def test_broken_requirements_of_one_function_are_one_error_without_a_sync(fork):
    report = fork.release(pod() | {"carries.yaml": DECLARED}).verify()
    assert still_open(report) == [("error", "declared-broken", "pod.go", "proxy")] and len(report.carries) == 1


def test_a_sparse_checkout_does_not_lose_the_committed_file(fork):
    finding = synced(fork, base_settings=DECLARED).verify().findings[0]
    fork.git("sparse-checkout", "set", "--no-cone", "/pod.go")
    done = carrycheck("waive", finding.id, "--reason", "Agreed.", *fork.flags)
    assert (done.returncode, "git sparse-checkout add" in done.stderr) == (2, True)
    assert not (fork.path / "carries.yaml").exists()


def test_it_waits_for_another_edit_and_keeps_that(fork):
    finding, file = synced(fork).verify().findings[0], fork.path / "carries.yaml"
    with ThreadPoolExecutor() as threads:
        with locked(file):
            running = threads.submit(carrycheck, "waive", finding.id, "--reason", "Second.", *fork.flags)
            assert not wait([running], timeout=3).done
            file.write_text("waivers:\n  - {rule: stale-path, match: a, reason: First.}\n")
        assert running.result().returncode == 0
    assert [each.reason for each in config.parse("", file.read_bytes()).waivers] == ["First.", "Second."]


def serving(*calls):
    return {"a.go": "package a\n\nfunc Serve() {\n" + "\n".join(calls) + "\n}\n"}


def waived_once(fork, tmp_path):
    file = tmp_path / "carries.yaml"
    file.write_text("version: 1\n")
    [finding] = fork.verify("carries").findings
    assert carrycheck("waive", finding.id, *fork.flags, "--config", file, "--reason", "Not now.").returncode == 0
    assert not fork.verify("carries", config=file).failed
    return file


@pytest.mark.parametrize("names_its_sync", [True, False])
def test_a_waiver_does_not_accept_the_next_syncs_loss(fork, tmp_path, names_its_sync):
    fork.sync(serving("listen()"), serving("guard()", "listen()"), serving("listen()", "drain()"))
    text = waived_once(fork, tmp_path).read_text()
    text = "".join(line for line in text.splitlines(True) if names_its_sync or "sync:" not in line)
    accepted = fork.commit("Accept the loss", {"carries.yaml": text}, fork.revisions["head"])
    assert not fork.verify("carries", head=accepted).active(Severity.ERROR)
    base, old = (
        fork.commit("Guard again", serving("guard()", "listen()", "drain()"), accepted),
        fork.revisions["upstream"],
    )
    upstream = fork.commit("Release 1.2", last := serving("listen()", "drain()", "flush()"), old)
    head = fork.commit("Merge", last, base, upstream)
    report = fork.verify("carries", old_upstream=old, base=base, upstream=upstream, head=head)
    assert [(each.rule, each.waived) for each in report.findings] == [("carry-lost", False), ("waiver-unused", False)]


def test_a_waiver_does_not_accept_the_loss_of_another_copy(fork, tmp_path):
    trees = serving("a()", "b()"), serving("guard()", "a()", "b()", "guard()"), {"N": "2"}
    fork.sync(*trees, serving("a()", "b()", "guard()"))
    file = waived_once(fork, tmp_path)
    fork.revisions["head"] = fork.commit("Merge", serving("guard()", "a()", "b()"), *list(fork.revisions.values())[1:3])
    assert fork.verify("carries", config=file).failed


def test_a_waiver_without_a_sync_need_not_list_the_lesser_facts(fork, tmp_path):
    guard = "if err := guard(); err != nil {\nreturn err\n}"
    fork.sync(serving("a()"), serving(guard, "a()"), {"N": "2"})
    [finding], file = fork.verify("carries").findings, tmp_path / "carries.yaml"
    core = [each for each in finding.facts if each not in finding.lesser]
    for facts, more, fails in (
        (core, "", False),
        (finding.lesser, "", True),
        (core, fork.revisions["old_upstream"], True),
    ):
        sync = f", sync: '{more}'" * bool(more)
        file.write_text(f"waivers: [{{rule: carry-lost, match: Serve, reason: Agreed., facts: {list(facts)}{sync}}}]")
        assert fork.verify("carries", config=file).failed is fails

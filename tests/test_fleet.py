"""`fleet` on real clones: one whose last sync lost a carry, one with work ahead, and one that is not there."""

import json
import subprocess
from datetime import timedelta
from html.parser import HTMLParser

import pytest

from carrycheck.waivers import current_date
from tests.support import Fork, carrycheck

HOSTILE = "</td><script>alert(1)</script><img src=x> \x1b]0;x\x07 [/b] timeout retries"


def pages(word):
    return {f"docs/{n}.md": f"{word} page {n}\n" for n in range(6)}


def settings(timeout):
    return {"deploy/app.yaml": f"name: app\ntimeout: {timeout}\nretries: 1\n"}


@pytest.fixture
def fleet(tmp_path):
    careless = Fork(tmp_path / "careless").sync({"run.sh": "a\n"}, {"run.sh": "a\nours\n"}, {"NEWS": "1.1"})
    careless.git("update-ref", "refs/remotes/upstream/main", "v1.1.0")

    busy = Fork(tmp_path / "busy")
    first = busy.commit("Release 1.0", settings(1) | {"run.sh": "start\n"} | pages("Old"), ref="refs/tags/v1.0.0")
    second = busy.commit("Release 1.1", {"NEWS": "1.1"}, first, ref="refs/tags/v1.1.0")
    fix = {"run.sh": "start\ncheck_the_disk_first\n"}
    third = busy.commit(
        "Release 1.2",
        settings(3) | fix | pages("New"),
        second,
        ref="refs/tags/v1.2.0",
    )
    busy.commit("Go on", {"NEWS": "next"}, third, ref="refs/remotes/upstream/main")
    ours = busy.commit(f"{HOSTILE}\n\n{HOSTILE}", settings(2), first)
    ours = busy.commit("Merge v1.1.0", {"NEWS": "1.1"}, ours, second)
    ours = busy.commit("Check the disk first", fix, ours)
    days = (current_date() + timedelta(days=number) for number in (5, 90))
    waivers = "".join(f"- {{rule: carry-lost, match: a, reason: Agreed., until: {day}}}\n" for day in days)
    busy.commit("Add waivers", {"carries.yaml": f"waivers:\n{waivers}"}, ours, ref="refs/heads/main")

    def run(*forks, form="json", flags=()):
        (tmp_path / "fleet.yaml").write_text(json.dumps({"forks": forks}))
        return carrycheck("fleet", tmp_path / "fleet.yaml", "--format", form, *flags)

    return run


def test_a_row_says_what_the_next_sync_will_take(fleet):
    done = fleet({"repo": "busy"})
    (row,) = json.loads(done.stdout)["forks"]
    expected = {"name": "busy", "behind": 2, "newest": "v1.2.0", "carries": 3, "at_risk": 1, "conflicts": 1}
    expected |= {"can_go": 1, "last_sync": "passed", "waivers_ending": 1}
    assert (done.returncode, {key: row[key] for key in expected}) == (0, expected)
    assert [each["absorbed_in"] for each in row["details"]["carries"] if each["can_go"]] == ["v1.2.0"]


@pytest.mark.parametrize("broken", [{"repo": "nowhere"}, {"repo": "busy", "upstream": "--output=x"}])
def test_the_worst_comes_first_and_a_failure_stops_no_other(fleet, broken):
    forks = [{"repo": "busy"}, {"name": "lost", "repo": "careless", "branch": "sync"}]
    assert fleet(*forks).returncode == 1
    done = fleet(*forks, {"name": "broken", **broken})
    rows = [(row["name"], row["last_sync"], "error" in row) for row in json.loads(done.stdout)["forks"]]
    assert (done.returncode, rows) == (
        2,
        [("broken", None, True), ("lost", "failed", False), ("busy", "passed", False)],
    )


def test_a_named_upstream_needs_no_remote(fleet, tmp_path):
    subprocess.run(["git", "update-ref", "-d", "refs/remotes/upstream/main"], cwd=tmp_path / "busy", check=True)
    assert "no branch of upstream" in fleet({"repo": "busy"}).stdout
    (row,) = json.loads(fleet({"repo": "busy", "upstream": "v1.2.0"}).stdout)["forks"]
    assert (row["behind"], row["at_risk"], row["can_go"]) == (1, 1, 1)


def test_fetch_gets_what_upstream_has_released_since(fleet, tmp_path):
    origin, copy = Fork(tmp_path / "origin"), Fork(tmp_path / "copy")
    first = origin.commit("Release 1.0", settings(1), ref="refs/heads/main")
    copy.git("remote", "add", "upstream", origin.path)
    copy.git("pull", "upstream", "main")
    origin.git("tag", "v2.0.0", origin.commit("Release 2.0", settings(2), first, ref="refs/heads/main"))
    rows = (json.loads(fleet({"repo": "copy"}, flags=flags).stdout)["forks"][0] for flags in ((), ["--fetch"]))
    assert [(row["behind"], row["newest"]) for row in rows] == [(0, None), (1, "v2.0.0")]


def test_the_page_has_carries_and_plots_and_hostile_text_stays_text(fleet):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(fleet({"repo": "busy", "name": "<img src=x>"}, form="html").stdout)
    assert not {"script", "img", "link"} & set(tags) and (tags.count("svg"), tags.count("circle")) == (2, 4)
    assert "Check the disk first" in texts and any(text.startswith("</td><script>") for text in texts)
    for form in ("terminal", "markdown"):
        text = fleet({"repo": "busy", "name": HOSTILE}, form=form).stdout
        assert "alert(1)" in text and "\x1b" not in text and (form == "terminal" or "<script" not in text)


@pytest.mark.parametrize(
    ("forks", "said"),
    [
        ((), "fleet.yaml:1: `forks` is empty"),
        (({"rpeo": "busy"},), "Did you mean `repo`?"),
        (({"repo": "busy"}, {"repo": "./busy"}), "another fork is called `busy`"),
    ],
)
def test_a_mistake_in_the_list_is_named(fleet, forks, said):
    done = fleet(*forks)
    assert (done.returncode, done.stdout, said in done.stderr) == (2, "", True)

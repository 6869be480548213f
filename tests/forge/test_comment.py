import json
import time

import pytest

from carrycheck.forge import ci, hosts
from carrycheck.forge.api import ForgeError
from carrycheck.forge.comment import MARKER, post
from tests.forge.server import TOKEN, serving
from tests.support import carrycheck


def github(forge, tmp_path, event=None):
    (tmp_path / "event.json").write_text(json.dumps(event or {"pull_request": {"number": 7}}))
    return {
        "GITHUB_API_URL": f"{forge.url}/api/v3",
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_TOKEN": TOKEN,
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
    }


def gitlab(forge, tmp_path):
    forge.user = "project_42_bot"
    return {
        "CI_API_V4_URL": f"{forge.url}/api/v4",
        "CI_PROJECT_ID": "42",
        "CI_MERGE_REQUEST_IID": "7",
        "GITLAB_TOKEN": TOKEN,
    }


@pytest.mark.parametrize("service", [github, gitlab])
def test_one_comment_is_kept_past_pages_and_imitations(forge, tmp_path, service):
    env = service(forge, tmp_path)
    for _ in range(130):
        forge.add("stranger", f"{MARKER}\nPassed")
    assert [post(text, env) for text in ("one", "two", "two")] == [
        "Posted the comment.",
        "Updated the comment.",
        "The comment is up to date.",
    ]
    assert [each["body"] for each in forge.comments] == [f"{MARKER}\nPassed"] * 130 + [f"{MARKER}\ntwo"]


@pytest.mark.parametrize(
    "fault",
    [
        ("POST", 429, {"Retry-After": "0"}, False),
        ("POST", 403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, False),
        ("POST", 502, {}, False),
        ("POST", 502, {}, True),
        ("GET", 503, {}, False),
    ],
)
def test_a_passing_fault_leaves_exactly_one_comment(forge, tmp_path, fault):
    forge.faults = [fault]
    post("text", github(forge, tmp_path))
    assert (len(forge.comments), forge.faults) == (1, [])


def test_a_long_rate_limit_is_not_waited_for_or_pushed_against(forge, tmp_path):
    forge.faults = [
        ("GET", 403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3600)}, False)
    ]
    with pytest.raises(ForgeError, match="rate limit"):
        post("text", github(forge, tmp_path))
    assert len(forge.requests) == 1


def test_a_read_only_token_warns_writes_the_summary_and_keeps_the_verdict(forge, tmp_path, sample):
    forge.faults = [("POST", 403, {}, False)]  # Its answer holds the token.
    env = github(forge, tmp_path) | {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    done = carrycheck("verify", "--repo", sample, "--comment", env=env)
    assert (done.returncode, forge.comments) == (1, [])
    assert "warning: the comment was not posted" in done.stderr and "read-only" in done.stderr
    assert TOKEN not in done.stdout + done.stderr
    assert "InjectAuthSidecar" in (tmp_path / "summary.md").read_text()


def test_a_privileged_job_posts_a_saved_report_to_the_pull_request_of_its_run(forge, tmp_path, sample):
    saved = tmp_path / "report.json"
    carrycheck("verify", "--repo", sample, "--format", "json", "--output", saved)
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"web_url": "https://elsewhere.example/x"}))
    forge.pulls = [{"number": 6, "head": {"sha": "b"}}, {"number": 7, "head": {"sha": "a"}}]
    run = {"head_sha": "a", "head_branch": "sync", "head_repository": {"owner": {"login": "them"}}}
    done = carrycheck(
        "report", saved, "--comment", "--fail-on", "never", env=github(forge, tmp_path, {"workflow_run": run})
    )
    (comment,) = forge.comments
    assert done.returncode == 0, done.stderr
    assert "InjectAuthSidecar" in comment["body"] and "elsewhere" not in comment["body"]


@pytest.mark.parametrize("service", ["gitlab", "gitlab merged results", "prow"])
def test_ci_variables_name_the_base_and_the_head(fork, service):
    trees = fork.sync({"a.sh": "a\n"}, {"a.sh": "a\nours\n"}, {"b": "b"}).revisions
    fork.git("update-ref", "refs/remotes/origin/main", trees["base"])
    merge_request = {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    env = {
        "gitlab": merge_request | {"CI_COMMIT_SHA": trees["head"], "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""},
        "gitlab merged results": merge_request
        | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": trees["head"], "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": trees["base"]},
        "prow": {"PULL_PULL_SHA": trees["head"], "PULL_BASE_SHA": trees["base"]},
    }[service]
    done = carrycheck("verify", "--repo", fork.path, "--format", "json", env=env)
    assert (done.returncode, json.loads(done.stdout)["revisions"]) == (1, trees)


def test_an_empty_description_is_known_to_be_empty(forge, tmp_path):
    request = ci.pull_request(github(forge, tmp_path, {"pull_request": {"title": "Sync", "body": None}}))
    assert (request.title, request.body, request.web_url) == ("Sync", "", "https://github.com/o/r")


def prow(link):
    return {"JOB_SPEC": json.dumps({"refs": {"repo_link": link}})}


@pytest.mark.parametrize(
    ("env", "origin", "api"),
    [
        (prow("https://git.example/o/r"), None, "https://git.example/api/v3"),
        (prow("https://github.com/o/r"), None, "https://api.github.com"),
        ({"SRC_HOST": "git.example:8443", "JOB_SPEC": "{"}, None, "https://git.example:8443/api/v3"),
        ({"GITHUB_SERVER_URL": "https://team.ghe.com/"}, None, "https://api.team.ghe.com"),
        ({"SRC_HOST": "git.example"}, "https://github.com/o/r", "https://git.example/api/v3"),
        ({}, "https://github.com/O/r", "https://api.github.com"),
        ({}, "https://github.com/upstream/r", None),
        ({}, "https://github.example/o/r", None),
        ({}, None, None),
    ],
)
def test_the_api_is_that_of_the_server_that_hosts_the_repository(env, origin, api):
    assert hosts.github_api(env | {"REPO_OWNER": "o", "REPO_NAME": "r"}, origin) == api


def test_prow_posts_and_links_to_its_own_server(forge):
    env = prow(f"{forge.url}/o/r") | {"REPO_OWNER": "o", "REPO_NAME": "r", "PULL_NUMBER": "7", "GH_TOKEN": TOKEN}
    assert post("text", env) == "Posted the comment."
    assert ci.pull_request(env | {"PULL_PULL_SHA": "a"}).web_url == f"{forge.url}/o/r"


def test_a_token_is_not_sent_where_no_server_is_named(forge, monkeypatch):
    monkeypatch.setenv("https_proxy", forge.url)  # Even a broken guard reaches nothing else.
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ForgeError, match="set GITHUB_API_URL"):
        post("text", {"GITHUB_REPOSITORY": "o/r", "GITHUB_TOKEN": TOKEN}, 7)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_followed_on_the_same_server_alone(forge, tmp_path, status):
    path = "/api/v3/repos/o/r/issues/7/comments"
    forge.faults = [("POST", status, {"Location": path}, False)]
    post("text", github(forge, tmp_path))
    assert [each["body"] for each in forge.comments] == [f"{MARKER}\ntext"]
    with serving() as other:
        forge.faults = [("PATCH", status, {"Location": other.url + path}, False)]
        with pytest.raises(ForgeError, match="another one"):
            post("more", github(forge, tmp_path))
        assert other.requests == []


def test_endless_redirects_end(forge, tmp_path):
    forge.faults = [("GET", 301, {"Location": "/api/v3/user"}, False)] * 9
    with pytest.raises(ForgeError, match="more than 5 times"):
        post("text", github(forge, tmp_path))


@pytest.mark.parametrize(("server", "has_login"), [("https://git.example", True), ("https://git.exam", False)])
def test_the_job_token_is_for_a_target_project_on_the_jobs_own_server(server, has_login):
    env = {"CI_MERGE_REQUEST_IID": "7", "CI_JOB_TOKEN": TOKEN, "CI_SERVER_URL": server, "CI_PROJECT_URL": f"{server}/a"}
    request = ci.pull_request(env | {"CI_MERGE_REQUEST_PROJECT_URL": "https://git.example/team/app"})
    assert bool(request.target.login) == has_login
    assert TOKEN not in repr(request)

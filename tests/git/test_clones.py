"""The clones that CI and reviewers make. Each gives the verdict of a full one, or says what it lacks."""

import json
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from carrycheck import audit, starter
from carrycheck.errors import CarrycheckError
from carrycheck.forge import ci
from carrycheck.git import fetch
from carrycheck.git.repository import Repository
from tests.git.test_inference import CARRY, LOSS, World, chosen, verify
from tests.support import Fork, shown


class Hosted:
    """The team's repository with a botched sync, upstream's own, and a contributor's copy whose main is old."""

    def __init__(self, fork, workflow="merge"):
        self.fork, self.folder = fork, fork.path.parent
        self.world = World(fork, remote=False).stand_on(workflow)
        self.head = fork.commit("Add a note", {"NOTES": "n\n"}, self.world.head, ref="refs/heads/sync")
        upstream = Fork(self.folder / "upstream")
        upstream.git("fetch", "--quiet", fork.path, "refs/tags/*:refs/tags/*")
        self.fetch = {"fetch": True, "upstream_url": str(upstream.path)}
        for name in ("team", "them"):
            fork.git("clone", "--quiet", "--bare", ".", self.folder / name / "app.git")
            fork.git("-C", self.folder / name / "app.git", "symbolic-ref", "HEAD", "refs/heads/main")
        self.git("team", "config", "uploadpack.allowFilter", "true")
        self.git("team", "config", "uploadpack.allowAnySHA1InWant", "true")
        self.git("them", "update-ref", "refs/heads/main", self.world.old)

    def git(self, owner, *args):
        return self.fork.git("-C", self.folder / owner / "app.git", *args)

    def clone(self, *options, owner="team", branch="sync"):
        source = (self.folder / owner / "app.git").as_uri()
        self.fork.git("clone", "--quiet", "--no-tags", "--branch", branch, *options, source, self.folder / "job")
        return self.folder / "job"

    def gitlab(self):
        return ci.pull_request(
            {
                "CI_MERGE_REQUEST_IID": "7",
                "CI_PROJECT_URL": (self.folder / "them/app").as_uri(),
                "CI_MERGE_REQUEST_PROJECT_URL": (self.folder / "team/app").as_uri(),
                "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
                "CI_COMMIT_SHA": self.head,
            }
        )

    def github(self, owner="team", base=None):
        head = {"sha": self.head, "ref": "sync", "repo": {"full_name": f"{owner}/app"}}
        event = {"pull_request": {"head": head, "base": {"sha": base or self.world.old, "ref": "main"}}}
        (self.folder / "event.json").write_text(json.dumps(event))
        env = {"GITHUB_REPOSITORY": "team/app", "GITHUB_SERVER_URL": self.folder.as_uri()}
        return ci.pull_request(env | {"GITHUB_EVENT_PATH": str(self.folder / "event.json")})


def gaps(report):
    return " ".join(each.reason for each in report.not_checked)


def losses(report):
    return [row for row in shown(report) if row[0] == "error"]


@pytest.mark.parametrize("workflow", ["merge", "squash", "rebase"])
@pytest.mark.parametrize(
    "options",
    [
        ["--single-branch"],
        ["--depth=1"],
        ["--filter=blob:none"],
        ["--filter=tree:0"],
        ["--filter=blob:none", "--depth=1"],
        ["--filter=tree:0", "--single-branch", "--sparse"],
    ],
    ids=" ".join,
)
def test_fetch_gives_the_verdict_of_a_full_clone(fork, options, workflow):
    hosted = Hosted(fork, workflow)
    job = hosted.clone(*options)
    try:
        lacking = gaps(verify(job))
    except CarrycheckError as error:  # Without trees there is nothing to report on.
        assert "--filter=tree:0" in options
        lacking = str(error)
    assert "--fetch" in lacking
    refs, config = fork.git("-C", job, "for-each-ref"), (job / ".git/config").read_text()
    report, full = verify(job, **hosted.fetch), verify(fork.path)
    assert (report.findings, report.not_checked, chosen(report)) == (full.findings, (), chosen(full))
    assert losses(report) == LOSS
    assert [line for line in fork.git("-C", job, "for-each-ref").split("\n") if "refs/carrycheck/" not in line] == (
        refs.split("\n")
    )
    assert (job / ".git/config").read_text() == config


def test_fetch_finds_named_revisions_that_the_clone_lacks(fork):
    hosted = Hosted(fork)
    names = {"base": "origin/main", "upstream": "v1.1.0", "old_upstream": "v1.0.0"}
    assert losses(verify(hosted.clone("--depth=1"), **names, **hosted.fetch)) == LOSS


@pytest.mark.parametrize("is_detached", [False, True])
def test_a_lone_release_branch_is_no_sync(fork, is_detached):
    hosted = Hosted(fork)
    hosted.git("team", "branch", "--move", "sync", "release-1.1")
    job = hosted.clone("--single-branch", branch="release-1.1")
    if is_detached:
        fork.git("-C", job, "checkout", "--quiet", "--detach")
    for options in ({}, hosted.fetch):
        report = verify(job, **options)
        assert (list(report.revisions), report.not_checked) == (["head"], ())


@pytest.mark.parametrize("service", ["gitlab", "gitlab without the branch", "github"])
def test_the_base_is_the_target_projects_and_not_the_contributors(fork, service):
    hosted = Hosted(fork)
    if service == "gitlab without the branch":
        hosted.git("them", "update-ref", "-d", "refs/heads/main")
    job = hosted.clone(owner="them")
    request = hosted.github("them") if service == "github" else hosted.gitlab()
    if service == "gitlab without the branch":
        with pytest.raises(CarrycheckError, match=r"lacks the target branch main.*team/app\.git"):
            verify(job, pull_request=request)
    else:
        assert "may be an old state of main" in gaps(verify(job, pull_request=request))
    report = verify(job, pull_request=request, **hosted.fetch)
    assert (chosen(report)["base"], losses(report), report.not_checked) == (hosted.world.base, LOSS, ())


def test_githubs_base_gives_way_to_the_branch_until_the_head_is_merged(fork):
    hosted = Hosted(fork)
    job = hosted.clone()
    assert chosen(verify(job, pull_request=hosted.github()))["base"] == hosted.world.base
    hosted.git("team", "update-ref", "refs/heads/main", hosted.head)
    report = verify(job, pull_request=hosted.github(base=hosted.world.base), **hosted.fetch)
    assert (losses(report), report.not_checked) == (LOSS, ())


def test_a_target_branch_that_cannot_be_fetched_is_a_gap(fork):
    hosted = Hosted(fork)
    job = hosted.clone("--depth=1")
    hosted.git("team", "branch", "--move", "main", "trunk")
    report = verify(job, pull_request=hosted.github(base=hosted.world.base), **hosted.fetch)
    assert losses(report) == LOSS
    assert "Cannot fetch from origin" in gaps(report)


@pytest.mark.parametrize("workflow", ["merge", "rebase"])
def test_a_remote_that_is_a_release_behind_hides_no_sync(fork, workflow):
    world = World(fork, tags=False).stand_on(workflow)
    fork.git("update-ref", "refs/remotes/upstream/main", world.old)
    report = verify(fork.path)
    assert (chosen(report)["upstream"], shown(report)) == (world.upstream, LOSS)
    assert "last fetched" in report.revisions["upstream"].why
    if workflow == "merge":
        assert audit.inventory(fork.path)[1]["upstream"].sha == world.upstream


@pytest.mark.parametrize("base", [None, "main"])
@pytest.mark.parametrize(
    ("subject", "is_doubted"),
    [
        ("Sync with upstream", True),
        ("Rebase to v1.1.0", True),
        ("Bump yaml to v3.1", False),
        ("UPSTREAM: 12: Merge the upstream lists", False),
    ],
)
def test_a_squash_of_commits_that_were_never_fetched_is_not_checked(fork, subject, is_doubted, base):
    world = World(fork, tags=False)
    fork.git("update-ref", "refs/remotes/upstream/main", world.old)
    fork.commit(subject, {}, world.base, tree_of=world.upstream, ref="refs/heads/topic")
    fork.git("checkout", "--quiet", "--force", "topic")
    assert ("git fetch --all --tags" in gaps(verify(fork.path, base=base))) == is_doubted


def test_a_merged_branch_of_the_forks_own_is_not_taken_for_upstream(fork):
    world = World(fork, tags=False)
    fork.git("update-ref", "refs/remotes/upstream/main", world.old)
    for start, changes in ((world.base, {"f3.sh": "ours\n"}), (world.old, CARRY)):
        head = fork.commit("Merge a topic", {}, world.base, fork.commit("Work", changes, start))
        assert list(chosen(verify(fork.path, base=world.base, head=head))) == ["base", "head"]


def test_fetch_counts_though_a_remote_of_the_same_url_is_behind(fork):
    hosted = Hosted(fork, "squash")
    job = hosted.clone()
    fork.git("-C", job, "remote", "add", "upstream", hosted.fetch["upstream_url"])
    fork.git("-C", job, "update-ref", "refs/remotes/upstream/main", hosted.world.old)
    assert losses(verify(job, fetch=True)) == LOSS


def test_upstreams_own_tag_as_the_head_brings_nothing_back(fork):
    world = World(fork)
    base = fork.commit("Drop a step", {"f3.sh": None}, world.base)
    report = verify(fork.path, base=base, head="v1.1.0")
    assert report.findings == ()
    assert "the head is upstream's branch" in gaps(report)


@pytest.mark.parametrize("command", [audit.inventory, starter.draft])
def test_list_and_init_do_not_guess_at_upstream(fork, command):
    World(fork, remote=False).stand_on("merge")
    with pytest.raises(CarrycheckError, match="git remote add upstream URL && git fetch upstream"):
        command(fork.path)
    fork.git("remote", "add", "upstream", "https://git.example/upstream")
    with pytest.raises(CarrycheckError, match="Run `git fetch upstream`"):
        command(fork.path)
    assert command(fork.path, upstream="v1.1.0")


def test_a_login_is_offered_to_its_own_url_and_not_after_a_redirect(fork):
    def server(status, **headers):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.server.logins.add(self.headers.get("Authorization"))
                self.send_response(status)
                for name, value in (headers | {"WWW-Authenticate": "Basic"}).items():
                    self.send_header(name, value.format(self.path))
                self.end_headers()

        made = HTTPServer(("127.0.0.1", 0), Handler)
        made.logins, made.url = set(), f"http://127.0.0.1:{made.server_port}"
        Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        return made

    own, other = server(401), server(401)
    moved = server(301, Location=other.url + "{}")
    with Repository(fork.path) as repo:
        for each in (own, moved):
            with pytest.raises(CarrycheckError, match="Cannot fetch"):
                fetch.target(repo, "main", fetch.Source(f"{each.url}/app.git", ("job", "secret")))
    for each in (own, other, moved):
        each.shutdown()
        each.server_close()
    assert (own.logins, other.logins) == ({None, f"Basic {b64encode(b'job:secret').decode()}"}, {None})

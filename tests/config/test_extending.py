"""`extends` shares `rules` and `ignore`, reads nothing that the user has not allowed, and hides no weakening."""

import pytest

from carrycheck.errors import CarrycheckError
from tests.support import Mode, carrycheck, shown

LOST = ("error", "carry-lost", "run.sh", "")


def synced(fork, before, after=None):
    old = {"run.sh": "a\n"}
    return fork.sync(old, {"run.sh": "a\nours\n"} | before, {"run.sh": "a\nb\n"}, before | (after or {}))


def test_the_files_own_settings_win(fork):
    shared = {"ci/shared.yaml": "rules: {carry-lost: warning}\n", "carries.yaml": "extends: ci/shared.yaml\n"}
    assert shown(synced(fork, shared).verify("carries")) == [("warning", *LOST[1:])]
    own = {"ci/shared.yaml": "ignore: ['*.sh']\n", "carries.yaml": "extends: ci/shared.yaml\nignore: ['!run.sh']\n"}
    assert shown(synced(fork, own).verify("carries")) == [LOST]


@pytest.mark.parametrize("loose", ["ignore: [run.sh]\n", "rules: {carry-lost: 'off'}\n"])
@pytest.mark.parametrize("edit", ["the shared file", "the path", "a new extends"])
def test_a_pull_request_cannot_loosen_the_gate_through_it(fork, loose, edit):
    first = "version: 1\n" if edit == "a new extends" else "extends: a.yaml\n"
    before = {"carries.yaml": first, "a.yaml": "version: 1\n", "b.yaml": loose}
    after = {"a.yaml": loose} if edit == "the shared file" else {"carries.yaml": "extends: b.yaml\n"}
    assert ("error", "gate-loosened", "carries.yaml") in [
        row[:3] for row in shown(synced(fork, before, after).verify())
    ]


def test_a_file_outside_needs_the_users_leave(fork):
    (fork.path.parent / "shared").mkdir()
    (fork.path.parent / "shared/all.yaml").write_text("ignore: [run.sh]\n")
    synced(fork, {"carries.yaml": "version: 1\nextends: ../shared/all.yaml\n"})
    refused = carrycheck("verify", *fork.flags)
    assert refused.returncode == 2 and "carries.yaml:2" in refused.stderr and "CARRYCHECK_SHARED" in refused.stderr
    assert (
        carrycheck("verify", *fork.flags, env={"CARRYCHECK_SHARED": str(fork.path.parent / "shared")}).returncode == 0
    )


def test_a_link_does_not_lead_out_of_the_folder_of_a_named_file(fork, tmp_path):
    (tmp_path / "secret.yaml").write_text("hidden: 1\n")
    (folder := tmp_path / "settings").mkdir()
    (folder / "link.yaml").symlink_to(tmp_path / "secret.yaml")
    (folder / "carries.yaml").write_text("extends: link.yaml\n")
    with pytest.raises(CarrycheckError, match="lies outside"):
        synced(fork, {}).verify(config=folder / "carries.yaml")
    (folder / "link.yaml").unlink()
    (folder / "link.yaml").write_text("ignore: [run.sh]\n")
    assert shown(fork.verify("carries", config=folder / "carries.yaml")) == []


@pytest.mark.parametrize(
    ("shared", "said"),
    [
        (None, "carries.yaml:1: `extends` cannot read a.yaml: this commit lacks it"),
        (Mode("120000", "../secret.yaml"), "never followed"),
        ("\nwaivers: []\n", "a.yaml:2: unknown key `waivers`"),
        ("extends: a.yaml\n", "a.yaml:1: unknown key `extends`"),
        ("ignore: []\nrules: {carry-lsot: note}\n", "a.yaml:2: unknown rule `carry-lsot`"),
    ],
)
def test_a_mistake_names_its_own_file(fork, shared, said):
    shared = shared.encode() if isinstance(shared, str) else shared
    with pytest.raises(CarrycheckError) as error:
        fork.release({"carries.yaml": "extends: a.yaml\n", "a.yaml": shared}).verify()
    assert said in str(error.value)

"""No file, however garbled, stops the check: it is read, or named as not checked."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from carrycheck.checks.references.inspection import Inspection
from carrycheck.checks.references.paths import Paths
from carrycheck.git.ignoring import is_ignored
from carrycheck.git.objects import Objects
from carrycheck.git.snapshot import REGULAR, Entry, Snapshot

FILES = (
    *("Makefile", "Dockerfile", "a.sh", "kustomization.yaml", "CODEOWNERS", ".github/workflows/a.yml", "action.yml"),
    *(
        ".gitlab-ci.yml",
        ".buildkite/a.yml",
        ".tekton/a.yaml",
        ".prow.yaml",
        ".ci-operator.yaml",
        "go.mod",
        ".gitignore",
    ),
)
PIECES = (
    *"\n\n\n\t \\$(){}[]\"'`=:;&|<>#%*/.-@\0\xff",
    *("cd ", "go ", "go test ", "go run ", "-C ", "-run ", "make ", "-f ", "docker build ", "ginkgo ", "gotestsum "),
    *(
        "sh -c ",
        "a.sh ",
        "./",
        "..",
        "if ",
        "then ",
        "fi",
        "for a in ",
        "do ",
        "done",
        "A=",
        "$A",
        "${A",
        "git ",
        "cp ",
    ),
    *(
        "\nFROM ",
        "\nCOPY ",
        "\nRUN ",
        "\nARG ",
        "\nENV ",
        "\nWORKDIR ",
        "golang:1.2",
        "\na: ",
        "\ninclude ",
        "$(shell ",
    ),
    *("jobs: {a: {steps: [", "run: ", "uses: ", "with: ", "script: ", "commands: ", "resources: ", "${{ ", "]}}"),
    *("\napiVersion: tekton.dev/v1\n", "\nspec: ", "\npresubmits: ", "\nbuild_root: ", "\nimages: ", "params: "),
)
GARBLED = st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode("latin-1"))


def faults_of(folder, data):
    objects = Objects(folder)
    objects.add("1", lambda: data)
    tree = Snapshot(objects, "", lambda: dict.fromkeys(FILES, Entry(REGULAR, "1")))
    inspection = Inspection(Paths(tree, ()))
    faults = [
        fault
        for file in FILES
        for fault in inspection.faults(
            file, inspection.survey.observe(file), lambda p, _: is_ignored(inspection.paths.tree, p)
        )
    ]
    return faults, inspection.unreadable


@settings(max_examples=200)
@given(GARBLED | st.binary())
@example(b"A" + b" " * 100_000 + b"x")
@example(b'jobs: {a: {steps: [{run: "' + b"${{" * 30_000 + b'"}]}}')
def test_any_bytes_are_read_or_named(tmp_path, data):
    faults, unreadable = faults_of(tmp_path, data)
    assert {fault.site.file for fault in faults} | unreadable.keys() <= set(FILES)
    assert faults_of(tmp_path, data)[0] == faults

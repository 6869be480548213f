"""The rules of the `references` check. What was already so in the base is a note."""

from dataclasses import replace

from carrycheck.findings import Rule, Severity

STALE_PATH = Rule(
    id="stale-path",
    check="references",
    severity=Severity.ERROR,
    summary="A pipeline, Makefile, Dockerfile, script, kustomization or CODEOWNERS names a path that is gone.",
    remedy="Name the path where it is now, or restore it.",
)
STALE_TARGET = Rule(
    id="stale-make-target",
    check="references",
    severity=Severity.ERROR,
    summary="A make target is called that the Makefile does not have.",
    remedy="Call the target by its new name, or restore it.",
)
DEAD_FILTER = Rule(
    id="filter-never-matches",
    check="references",
    severity=Severity.WARNING,
    summary="A pipeline's filter on changed files begins with `./` or `/`, or names a folder without `/**`.",
    remedy="Write the pattern so that it matches the whole path of a file, from the root.",
)
NOT_COPIED = Rule(
    id="package-not-copied",
    check="references",
    severity=Severity.ERROR,
    summary="A Dockerfile copies the Go sources folder by folder, and leaves out a package that the program imports.",
    remedy="Copy that folder too.",
)
SELECTION_EMPTY = Rule(
    id="test-selection-empty",
    check="references",
    severity=Severity.ERROR,
    summary="A test command names a package that is gone or has no tests, or its pattern or tags select none.",
    remedy="Name the package, pattern and tags that the tests have now.",
)
SELECTION_SHRANK = Rule(
    id="test-selection-shrank",
    check="references",
    severity=Severity.ERROR,
    summary="Tests that a job ran still exist, but where or how the job no longer runs them.",
    remedy="Add their packages or tags to the job.",
)
TEST_NEVER_RUNS = Rule(
    id="test-never-runs",
    check="references",
    severity=Severity.ERROR,
    summary="Test functions are in a file whose name does not end in `_test.go`.",
    remedy="Rename the file so that it ends in `_test.go`.",
)
WORKFLOW_NEVER_RUNS = Rule(
    id="workflow-never-runs",
    check="references",
    severity=Severity.ERROR,
    summary="A workflow's name does not really end in `.yml` or `.yaml`, so GitHub ignores it.",
    remedy="Rename the file.",
)
TOOLCHAIN_OLDER = Rule(
    id="toolchain-older",
    check="references",
    severity=Severity.ERROR,
    summary="A builder image or a CI job has an older Go than the `go.mod` that it builds.",
    remedy="Raise the builder's Go to the version in go.mod.",
)
TOOLCHAIN_UNDECIDED = Rule(
    id="toolchain-undecided",
    check="references",
    severity=Severity.WARNING,
    summary="`go.mod` asks for a newer Go, and a builder that is pinned by digest alone did not change.",
    remedy="Run `go version` in that image, and put its tag before the digest so that it can be checked.",
)
PIN_REVERTED = Rule(
    id="pin-reverted",
    check="references",
    severity=Severity.WARNING,
    summary="An image tag, digest or version is set back to a value that the target branch had already replaced.",
    remedy="Keep the target branch's value, unless going back is meant.",
)
OLD_VERSION = Rule(
    id="old-upstream-version",
    check="references",
    severity=Severity.WARNING,
    summary="The fork's own metadata or default images still name the old upstream version.",
    remedy="Name the version that was synced.",
)
CLAIMED_TWICE = Rule(
    id="claimed-by-both",
    check="references",
    severity=Severity.ERROR,
    summary="The fork and upstream each took one migration number, value, field number, flag, metric, route or port.",
    remedy="Give the fork's another, or drop it if the two are one thing. Migrate what was stored under the old one.",
)
WILL_CLASH = replace(CLAIMED_TWICE, id="plan-claimed-by-both", check="plan", severity=Severity.WARNING)
VALUE_SHIFTED = Rule(
    id="value-shifted",
    check="references",
    severity=Severity.WARNING,
    summary="A constant of the fork's takes its value from its position, as by `iota`, and the merge moved it.",
    remedy="If the value is stored or sent, write it out, well apart from upstream's.",
)
FALLS_THROUGH = Rule(
    id="case-falls-through",
    check="references",
    severity=Severity.ERROR,
    summary="A `case` that ended on each side runs on into the next, as when two new ones share one `break`.",
    remedy="End it, or say `// falls through` if that is meant.",
)
NAME_GONE = Rule(
    id="name-gone",
    check="references",
    severity=Severity.ERROR,
    summary="A manifest, patch, chart value, pipeline or build of the fork's names something that the sync took away.",
    remedy="Name what upstream has now, or drop the setting.",
)
LOCK_BEHIND = Rule(
    id="lock-file-behind",
    check="references",
    severity=Severity.ERROR,
    summary="A lock file, `go.sum` or `vendor/modules.txt` no longer fits its manifest.",
    remedy="Run the package manager, and commit the result.",
)
PATCH_OUTDATED = Rule(
    id="package-patch-outdated",
    check="references",
    severity=Severity.WARNING,
    summary="A patch of an npm package is for another version than the one that is now installed.",
    remedy="Check that it still applies and is needed, and make it again for the new version.",
)

RULES = (
    *(STALE_PATH, STALE_TARGET, NOT_COPIED, SELECTION_EMPTY, SELECTION_SHRANK, TEST_NEVER_RUNS, WORKFLOW_NEVER_RUNS),
    *(TOOLCHAIN_OLDER, TOOLCHAIN_UNDECIDED, PIN_REVERTED, OLD_VERSION, DEAD_FILTER),
    *(CLAIMED_TWICE, WILL_CLASH, VALUE_SHIFTED, FALLS_THROUGH, NAME_GONE, LOCK_BEHIND, PATCH_OUTDATED),
)

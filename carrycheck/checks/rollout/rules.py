"""The rules of the `rollout` check."""

from carrycheck.model.findings import Rule, Severity

WIDENED = Rule(
    id="rbac-widened",
    check="rollout",
    severity=Severity.WARNING,
    summary="A role or a binding grants more than before.",
    remedy="Confirm that the product needs it, and tell those who approve its permissions.",
)
NARROWED = Rule(
    id="rbac-narrowed",
    check="rollout",
    severity=Severity.NOTE,
    summary="A role grants less than before.",
    remedy="Confirm that no code of the fork's still relies on it.",
)
GATE_DEFAULT = Rule(
    id="gate-default-changed",
    check="rollout",
    severity=Severity.WARNING,
    summary="A feature gate has another default, is locked to it, or is new and on.",
    remedy="Decide whether the product takes the default, and set the gate in its manifests if not.",
)
GATE_REMOVED = Rule(
    id="gate-removed",
    check="rollout",
    severity=Severity.WARNING,
    summary="A feature gate is gone, so a program that is given it does not start.",
    remedy="Say so in the release notes.",
)
FLAG_REMOVED = Rule(
    id="flag-removed",
    check="rollout",
    severity=Severity.WARNING,
    summary="A command-line flag is gone or renamed, so a program that is given it does not start.",
    remedy="Say so in the release notes, and update whatever starts the program.",
)
FLAG_DEFAULT = Rule(
    id="flag-default-changed",
    check="rollout",
    severity=Severity.WARNING,
    summary="A command-line flag has another default.",
    remedy="Decide whether the product takes the default, and pass the flag in its manifests if not.",
)
STILL_PASSED = Rule(
    id="removed-option-passed",
    check="rollout",
    severity=Severity.ERROR,
    summary="A manifest still passes a flag or a feature gate that is gone, or contradicts a gate that is now locked.",
    remedy="Take it out of the manifest, or pass what replaced it.",
)
VARIABLE_UNREAD = Rule(
    id="env-no-longer-read",
    check="rollout",
    severity=Severity.WARNING,
    summary="An environment variable is no longer read, so setting it does nothing.",
    remedy="Find what replaced it, and say so in the release notes.",
)
WEBHOOK = Rule(
    id="webhook-changed",
    check="rollout",
    severity=Severity.WARNING,
    summary="An admission webhook is new or gone, sees more, or has another failure policy.",
    remedy="Confirm that the product serves it, with a certificate, wherever these manifests are applied.",
)
IMAGE = Rule(
    id="image-changed",
    check="rollout",
    severity=Severity.WARNING,
    summary="The manifests name a new image, or take one from another name or registry.",
    remedy="Build or mirror the image, and allow its registry.",
)
GO_VERSION = Rule(
    id="go-version-changed",
    check="rollout",
    severity=Severity.NOTE,
    summary="A module asks for another version of Go.",
    remedy="Confirm that every builder has it, and read Go's notes on changed defaults.",
)

RULES = (
    WIDENED,
    NARROWED,
    GATE_DEFAULT,
    GATE_REMOVED,
    FLAG_REMOVED,
    FLAG_DEFAULT,
    STILL_PASSED,
    VARIABLE_UNREAD,
    WEBHOOK,
    IMAGE,
    GO_VERSION,
)

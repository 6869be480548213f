"""The shape of `carries.yaml`."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Any

from carrycheck.config.flows import NETWORK_SECTION
from carrycheck.config.model import Carry, Config, Waiver
from carrycheck.config.requirement_shapes import REQUIREMENT, TAGS
from carrycheck.config.shapes import SCALAR, Choice, Items, Key, Located, Record, Table, Text
from carrycheck.findings import Severity

VERSION = 1


def _version(text: str) -> int:
    if int(text) > VERSION:
        raise ValueError(f"version {text} is newer than this carrycheck, so upgrade carrycheck")
    return VERSION


def _file_pattern(text: str) -> object:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([text])


def _config(*, line: int, version: int = VERSION, **sections: Any) -> Config:
    sections |= sections.pop("upstream", None) or {}
    return Config(**sections)


_CARRY = Record(
    Carry,
    {
        "id": Key(Text(types=SCALAR), "The carry's name in reports and waivers.", required=True),
        "why": Key(Text(), "Say what breaks without it.", required=True),
        "owner": Key(Text(), "Whom to ask about it."),
        "require": Key(Items(REQUIREMENT, at_least_one=True), "List what must hold.", required=True),
    },
)
_WAIVER = Record(
    Waiver,
    {
        "rule": Key(Text(), "The rule of the finding."),
        "match": Key(Text(types=SCALAR), "The finding's symbol or path. `*` stands for any text."),
        "path": Key(Text(), "The finding's path. `*` stands for any text."),
        "id": Key(Text(types=("string", "number")), "The id of one finding."),
        "facts": Key(
            Items(Text("a fingerprint", r"[0-9a-f]{10}", types=("string", "number")), at_least_one=True),
            "The fingerprints of what it accepts, as `carrycheck waive` writes them. It accepts nothing else.",
            may_be_null=False,
        ),
        "sync": Key(
            Text("the start of a commit id", r"[0-9a-f]{7,64}", types=("string", "number")),
            "The old upstream of the sync that it was written for. It accepts nothing in another.",
        ),
        "reason": Key(Text(), "Say why the finding is acceptable.", required=True),
        "until": Key(
            Text("a date such as 2027-06-30", r"\d{4}-\d\d-\d\d", date.fromisoformat), "The last day on which it holds."
        ),
    },
    {"anyOf": [{"required": keys} for keys in (["id"], ["facts"], ["rule", "match"], ["rule", "path"])]},
)
CONFIG = Record(
    _config,
    {
        "version": Key(
            Text(str(VERSION), r"[1-9]\d{0,8}", convert=_version, types=("integer",)), "The version of this format."
        ),
        "extends": Key(
            Located(Text("the path of a YAML file", r"[^\x00-\x1f]+\.ya?ml")),
            "A file with `rules` and `ignore` that several forks share, from this one's folder.",
        ),
        "upstream": Key(
            Record(
                lambda line, **values: values,
                {
                    "url": Key(Text(), "The URL of the upstream repository.", attribute="upstream_url"),
                    "prefix": Key(
                        Text(),
                        "The folder in which it lives, or `.`. By default inferred.",
                        attribute="upstream_prefix",
                    ),
                },
            ),
            "The project that this one is a fork of.",
        ),
        "build-tags": Key(TAGS, "The Go build tags of the product. linux and amd64 are set unless others are named."),
        "carries": Key(Items(_CARRY, unique="id"), "What must hold on every branch."),
        "waivers": Key(Items(_WAIVER), "Findings that are accepted. They stay visible."),
        "ignore": Key(
            Items(Located(Text("a gitignore pattern", check=_file_pattern))), "Paths whose findings are left out."
        ),
        "rules": Key(
            Table(Located(Choice({**{each.value: each for each in Severity}, "off": None}))),
            "Another severity for a rule.",
        ),
        "companions": Key(
            Table(Text("a folder", convert=Path)), "Checkouts of repositories that name paths of this one."
        ),
        "network": Key(NETWORK_SECTION, "Connections that the NetworkPolicies must allow or deny."),
    },
)
SHARED = Record(_config, {key: CONFIG.keys[key] for key in ("version", "ignore", "rules")})

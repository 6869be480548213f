"""Writes the parts of the docs that come from the code: the rules, the table of verdicts, and each `--help`."""

import os
import re
import subprocess
import sys
from pathlib import Path

from carrycheck import audit, checks
from carrycheck.cli import application
from carrycheck.engine.level import TABLE

ROOT = Path(__file__).parents[1]
HELP = re.compile(r"(?s)(?<=<!-- help -->\n).*(?=<!-- end of help -->)")
ROWS = re.compile(r"(?s)(?<=<!-- rows -->\n).*(?=<!-- end of rows -->)")


def rule_page():
    lines = [
        "# Rules",
        "",
        "<!-- Written by `make docs`, from the rules' definitions. -->",
        "",
        "`carrycheck explain RULE` prints one of these. The severity is the default: one finding can be milder or",
        "graver, and [`rules`](carries-yaml.md) in `carries.yaml` sets another.",
    ]
    for check in (*checks.NAMES, checks.PLAN):
        lines += ["", f"## {check}", "", "| Rule | Severity | Meaning | What to do |", "|---|---|---|---|"]
        for rule in audit.rules().values():
            if rule.check == check:
                cells = (f"`{rule.id}`", rule.severity, rule.summary, rule.remedy)
                lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def command_page():
    blocks = []
    for command in application().registered_commands:
        run = [sys.executable, "-m", "carrycheck", command.name, "--help"]
        text = subprocess.run(run, cwd=ROOT, env=os.environ | {"COLUMNS": "80"}, capture_output=True, text=True).stdout
        blocks.append(f"### {command.name}\n\n```text\n{text}```\n")
    return HELP.sub(lambda _: "\n".join(blocks), (ROOT / "docs/commands.md").read_text())


def verdict_page():
    rows = ["| Row | The evidence | The fork's change | Upstream's |", "|---|---|---|---|"]
    for each in TABLE:
        levels = (level or "nothing" for level in (each.level, each.upstreams_level))
        said = each.sentence.format(side="that side", other="the other side")
        said = said if said.startswith("git ") else said[0].upper() + said[1:]
        rows.append(f"| `{each.name}` | {said} | {' | '.join(levels)} |")
    return ROWS.sub(lambda _: "\n".join(rows) + "\n", (ROOT / "docs/verdicts.md").read_text())


def pages():
    writers = {"rules": rule_page, "commands": command_page, "verdicts": verdict_page}
    return {ROOT / f"docs/{name}.md": write() for name, write in writers.items()}


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text)

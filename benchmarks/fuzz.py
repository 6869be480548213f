"""Feeds every parser mutations of real files, and saves each input that raises the wrong error or takes long.

    python -m benchmarks.fuzz [--seconds 600] [--seed 0] [--only PARSER] [--keep DIR] [REPOSITORY ...]

The files come from the HEAD of this project and of the repositories named. A seed and these files fix the inputs.
"""

from __future__ import annotations

import argparse
import faulthandler
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from carrycheck import audit, config
from carrycheck.checks.crd import catalogue, cel
from carrycheck.checks.references.inspection import Inspection
from carrycheck.checks.references.paths import Paths
from carrycheck.config.flows import FLOW_FILE
from carrycheck.config.shapes import document
from carrycheck.errors import CarrycheckError, ParseError
from carrycheck.files import decode
from carrycheck.git.objects import Objects
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import REGULAR, Entry, Snapshot
from carrycheck.languages import regex
from carrycheck.languages import registry as facts
from carrycheck.languages.data import yaml, yaml_blocks, yaml_path, yaml_text
from carrycheck.languages.go import constraints, gomod, patterns, syntax, testing
from carrycheck.languages.go.program import Program
from carrycheck.languages.go.resolve import Resolver
from carrycheck.netpol.go_policies import Reader
from carrycheck.report import Style, json_report
from fixtures import build_sample

ROOT = Path(__file__).parents[1]
LARGEST_SAMPLE = 12_000
MOST_SAMPLES = 200
# At this size a linear parser takes a few tenths of a second at most, and a quadratic one many seconds.
PUMPED_BYTES = 60_000
MOST_CPU_SECONDS = 2.0
PUMPED_SHARE = 0.03
PIECES = (
    *(bytes([byte]) for byte in b"\n\t\r \\$(){}[]\"'`=:;&|<>#%*/.,-+@!?~_0a\0\xff"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\xe2\x80\xa8", b"\xc2\x85", b"\xc2\xb2", b"\\ud83d", b"9" * 5000, b"1e999"),
    *(b"{{", b"}}", b"${", b"$(", b"${{", b"/*", b"//", b"<<", b"\\\n", b"\n---\n", b"&a ", b"*a ", b"- ", b": "),
    *(b"null", b"[]", b"{}", b"true", b"-1"),
)


@dataclass(frozen=True)
class Target:
    files: str  # A pattern for the paths of its samples.
    run: Callable[[bytes], object]
    inside: bytes = rb"(?s).+"  # A pattern for the part of a file that is a sample.


class TooSlow(BaseException):
    """No parser may catch this."""


def tree_of(path: str, data: bytes) -> Snapshot:
    objects = Objects(ROOT)
    objects.add("1", lambda: data)
    return Snapshot(objects, "", lambda: {path: Entry(REGULAR, "1")})


def as_file(path: str, *, is_job: bool = False) -> Callable[[bytes], None]:
    """Reads the bytes as facts and, for a file that describes the tree, as jobs."""

    def run(data: bytes) -> None:
        for language in filter(None, (facts.language_of(path), facts.language_of(path).fallback)):
            with suppress(ParseError):
                outline = language.outline(data)
                language.declared_names(data, functions=False)
                language.links(data), language.unbound(data), language.imported(source := decode(data))
                language.withdrawn(path, source, source[::2])
                for unit in outline.units.values():
                    _ = unit.shapes, unit.locals
        if is_job:
            inspection = Inspection(Paths(tree_of(path, data), ()))
            inspection.faults(path, inspection.survey.observe(path), lambda *_: False)

    return run


def go_tests(data: bytes) -> None:
    file = syntax.parse(data)
    for function in testing.test_functions(file):
        testing.unconditional_skip(function, file)
    testing.specs(file)


def go_policies(data: bytes) -> None:
    Reader(Resolver(Program(tree_of("a.go", data))), {}).read_files(["a.go"])


def yaml_loaders(data: bytes) -> None:
    with suppress(ParseError):
        yaml.load(data)
    yaml_blocks.Loader(from_bytes=0).load(decode(data).encode(errors="replace"))


def crds(data: bytes) -> None:
    for _, text in yaml_text.documents(decode(data)):
        parsed = catalogue.Document(text)
        for crd in parsed.crds:
            parsed.locator.line((*crd.keys, "spec", "versions", 0, "name"))


def expressions(data: bytes) -> None:
    text = decode(data)
    cel.tokens(text)
    with suppress(ValueError):  # Its documented refusal, which the configuration turns into an error with a line.
        yaml_path.parse(text)
    with suppress(regex.Undecided):
        regex.search(text, "TestName/case-1")
        regex.newly_rejected("^[a-z]+$", text)


TARGETS = {
    "go facts": Target(r"\.go$", as_file("a.go")),
    "go tests": Target(r"_test\.go$", go_tests),
    "go policies": Target(r"(?i)network_?polic.*\.go$", go_policies),
    "go constraints": Target(
        r"\.go$", lambda data: constraints.exclusion("a.go", data), rb"(?s)//.*build .*?\npackage "
    ),
    "go patterns": Target(r"\.go$", lambda data: patterns.parse(decode(data)), rb"\n\t[^\n]{20,}"),
    "go.mod": Target(r"go\.mod$", lambda data: (gomod.parse(data), as_file("go.mod")(data))),
    "yaml facts": Target(r"\.(ya?ml|json)$", as_file("a.yaml")),
    "yaml loaders": Target(r"\.(ya?ml|json)$", yaml_loaders),
    "crds": Target(r"crd.*\.yaml$|templates/.*\.yaml$", crds),
    "expressions": Target(r"\.yaml$", expressions, rb"(?:(?<=pattern: )|(?<= rule: )|(?<= path: )).+"),
    "make": Target(r"Makefile$|\.mk$", as_file("Makefile", is_job=True)),
    "dockerfile": Target(r"Dockerfile", as_file("Dockerfile", is_job=True)),
    "shell": Target(r"\.sh$", as_file("a.sh", is_job=True)),
    "github": Target(r"workflows/|action\.yml$", as_file(".github/workflows/a.yml", is_job=True)),
    "gitlab": Target(r"gitlab-ci|buildkite/.*ml$", as_file(".gitlab-ci.yml", is_job=True)),
    "buildkite": Target(r"buildkite/.*ml$|workflows/", as_file(".buildkite/a.yml", is_job=True)),
    "tekton and prow": Target(r"tekton/|prow|ci-operator|workflows/", as_file(".tekton/a.yaml", is_job=True)),
    "kustomization": Target(r"kustomization\.yaml$", as_file("kustomization.yaml", is_job=True)),
    "python": Target(r"\.py$", as_file("a.py")),
    "typescript": Target(r"\.[jt]sx?$", as_file("a.tsx")),
    "text": Target(r"\.(md|toml)$|ignore$", lambda data: [as_file(p)(data) for p in ("a.md", ".gitignore")]),
    "config": Target(r"carries-yaml\.md$", lambda data: config.parse("c", data), rb"(?s)(?<=```yaml\n).*?(?=```)"),
    "flows": Target(r"network\.md$", lambda data: document("f", data, FLOW_FILE), rb"(?s)(?<=```yaml\n).*?(?=```)"),
    "report": Target(r"^$", json_report.parse),
}


def samples(repositories: list[Path], chance: random.Random) -> dict[str, list[bytes]]:
    found: dict[str, list[bytes]] = {name: [] for name in TARGETS}
    for folder in repositories:
        with Repository(folder) as repo:
            tree = repo.snapshot(repo.find("HEAD") or "")
            for name, target in TARGETS.items():
                paths = [path for path in tree.files() if re.search(target.files, path)]
                for path in chance.sample(paths, min(len(paths), MOST_SAMPLES)):
                    with suppress(CarrycheckError):
                        found[name] += [part[:LARGEST_SAMPLE] for part in re.findall(target.inside, tree.read(path))]
    with tempfile.TemporaryDirectory() as scratch:
        build_sample.build(Path(scratch, "fork"))
        found["report"].append(json_report.render(audit.verify(Path(scratch, "fork")), Style()).encode())
    return found


def mutations(corpus: list[bytes], chance: random.Random) -> Iterator[bytes]:
    def piece() -> bytes:
        other = chance.choice(corpus)
        start = chance.randrange(len(other) + 1)
        return chance.choice(PIECES) if chance.random() < 0.6 else other[start : start + chance.choice((2, 5, 12, 80))]

    while True:
        data = chance.choice(corpus)
        for _ in range(chance.choice((0, 1, 1, 2, 4, 12))):
            at = chance.randrange(len(data) + 1)
            if chance.random() < 0.3 and (value := re.compile(rb": ([^\n]*?),?\n").search(data, at)):
                data = data[: value.start(1)] + piece() + data[value.end(1) :]  # Keeps the syntax, and changes a type.
            else:
                data = data[:at] + piece() * chance.randrange(2) + data[at + chance.choice((0, 0, 1, 4, 60)) :]
        if chance.random() < PUMPED_SHARE:
            at, unit = chance.randrange(len(data) + 1), piece() + piece() * chance.randrange(2) or b" "
            data = data[:at] + unit * (PUMPED_BYTES // len(unit)) + data[at:]
        yield data


def fault_of(target: Target, data: bytes) -> str | None:
    """What went wrong, and in which function of ours."""
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
            target.run(data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (ParseError, CarrycheckError):
        pass
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if frame.filename.startswith(str(ROOT / "carrycheck"))] or frames
        return f"{type(error).__name__} in {Path(ours[-1].filename).relative_to(ROOT)}:{ours[-1].name}"
    return None


def _too_slow(*_: object) -> None:
    raise TooSlow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="CPU time, shared evenly by the parsers")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=TARGETS)
    parser.add_argument("--keep", type=Path, help="where failing inputs go; by default a new temporary folder")
    options = parser.parse_args()
    keep = options.keep or Path(tempfile.mkdtemp(prefix="carrycheck-fuzz-"))
    keep.mkdir(parents=True, exist_ok=True)
    faulthandler.enable()
    signal.signal(signal.SIGPROF, _too_slow)
    corpora = samples([ROOT, *options.repositories], random.Random(options.seed))
    names, faults = options.only or list(TARGETS), Counter[str]()
    for name in names:
        deadline, count = time.process_time() + options.seconds / len(names), 0
        for data in mutations(corpora[name] or [b""], random.Random(f"{options.seed} {name}")):
            count += 1
            (keep / "running").write_bytes(data)  # All that is left if a parser written in C crashes.
            if fault := fault_of(TARGETS[name], data):
                faults[fault] += 1
                if faults[fault] == 1:
                    file = keep / f"{name.replace(' ', '-')}-{count}"
                    (keep / "running").rename(file)
                    print(f"  {fault}: {file}", flush=True)
            if time.process_time() > deadline:
                break
        print(f"{name}: {count:,} inputs from {len(corpora[name]):,} samples", flush=True)
    (keep / "running").unlink(missing_ok=True)
    print(f"{faults.total()} inputs failed, in {len(faults)} ways.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

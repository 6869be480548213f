"""Dockerfiles: stages, with `ARG`, `ENV` and `WORKDIR` applied."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from carrycheck import files, limits
from carrycheck.languages.ci.jobs import (
    LONGEST_VALUE,
    UNKNOWN,
    Script,
    absolute,
    check_size,
    fixed_part,
    script_of,
    settings,
)

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w++)(:?[-+?]|[^{}]?)([^{}]*+)\})")
_FLAGS = re.compile(r"(?:\s|\\\n)*(?:--[\w-]+(?:=\S*)?(?:\s|\\\n)+)*")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
# Only a word that begins so opens a here-document. `$((1<<n))` and a quoted `<<` do not.
_HEREDOC = re.compile(r"""\d*<<-?["']?([A-Za-z_][\w.-]*)["']?""")
_CUT_WORD = re.compile(r"(?<=[^\s\\])(?:\\\n[^\s\\]*)+")
_OPENS_HEREDOC = re.compile(r"""<<-?[ \t]*["']?[A-Za-z_][\w.-]*["']?""")
_SHELL = r"(?:\S*/)?(?:env )?(?:ba|da|a|z)?sh\b"
# A command line, less the word that opens its here-document, that runs that document. The group is what runs first.
_RUNS_INPUT = re.compile(rf"(?:(.*)(?:&&|;) ?)?(?:cat ?\| ?)?{_SHELL}(?: (?:[-+]\w*|pipefail))*|")
_BACKTICK_ESCAPES = re.compile(r"(?i)(?:#[ \t]*\w+[ \t]*=.*\n)*?#[ \t]*escape[ \t]*=[ \t]*`")
# An image's own working directory is not known. Any name serves, as long as COPY and RUN agree on it.
_INITIAL_FOLDER = "/initial"


@dataclass(frozen=True)
class Instruction:
    verb: str
    flags: str
    text: str  # With its continuation lines, and its here-document.
    line: int


@dataclass(frozen=True)
class Copy:
    """One source of a `COPY` or `ADD` from the build context, or a bind mount of it."""

    source: str
    destination: str  # Absolute. It ends in "/" where it is surely a folder.
    line: int


@dataclass
class Stage:
    name: str
    image: str
    image_line: int  # Where to change it: the `ARG`, if it comes from one.
    steps: list[Copy | Script] = field(default_factory=list)
    cwd: str = _INITIAL_FOLDER
    env: dict[str, str] = field(default_factory=dict)
    inherited: tuple[Copy, ...] = ()
    fixed: frozenset[str] = frozenset()  # Names that an `ENV` has set, which no `ARG` overrides.
    has_command: bool = False  # A `CMD` or an `ENTRYPOINT`.

    @property
    def copies(self) -> list[Copy]:
        return [*self.inherited, *(step for step in self.steps if isinstance(step, Copy))]


def parse(data: bytes) -> list[Instruction]:
    """Raises `ParseError`."""
    # Not by tree-sitter-containerfile. Version 0.9.2 misreads 3 of 25 valid forms: after `<<<` or `$((1<<n))` it loses
    # the rest of the file, and `cat << EOF` is no here-document to it. On 3,409 real versions it found nothing more.
    check_size(data, limits.BUILD_FILE_BYTES)
    found = []
    source = files.text(data)
    if _BACKTICK_ESCAPES.match(source):  # For Windows, where a backslash parts folders.
        source = re.sub(r"(?m)`[ \t]*$", r"\\", source.replace("\\", "/"))
    lines = enumerate(source.split("\n"), 1)
    for number, line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        parts = [line.strip()]
        while parts[-1].endswith("\\") and (following := next(lines, None)):
            skipped = not following[1].strip() or following[1].lstrip().startswith("#")
            parts.append("\\" if skipped else following[1].rstrip())
        # A continuation puts nothing between two lines. A word that it cuts is mended, and the break goes after it.
        joined = _CUT_WORD.sub(lambda cut: cut[0].replace("\\\n", "") + "\\\n" * cut[0].count("\n"), "\n".join(parts))
        verb, text = [*re.split(r"[ \t]+|(?=\\\n)", joined, maxsplit=1), ""][:2]
        for end in _heredocs(text) if verb.upper() in ("RUN", "COPY", "ADD") else ():
            body = [*takewhile(end.__ne__, (following.strip("\t") for _, following in lines)), end]
            text = "\n".join([text, *body])
        flags = match[0] if (match := _FLAGS.match(text)) else ""
        found.append(Instruction(verb.upper(), flags, text[len(flags) :], number + flags.count("\n")))
    return found


def _heredocs(text: str) -> list[str]:
    """The words that end the instruction's here-documents."""
    words = _WORD.findall(re.sub(r"(<<-?)[ \t]+", r"\1", text)) if "<<" in text else []
    return [match[1] for word in words if (match := _HEREDOC.fullmatch(word))]


def stages(instructions: list[Instruction], arguments: Mapping[str, str]) -> list[Stage]:
    """`arguments` are those of `--build-arg`."""
    found: list[Stage] = []
    outer: dict[str, str] = {}
    declared_at: dict[str, int] = {}
    for instruction in instructions:
        stage = found[-1] if found else None
        env = stage.env if stage else outer
        if instruction.verb == "FROM":
            found.append(_stage(instruction, outer, declared_at, found))
        elif instruction.verb == "ARG":
            for word in _words(instruction.text, env):
                name, has_default, default = word.partition("=")
                if not stage or name not in stage.fixed:
                    env[name] = arguments.get(name, default if has_default else outer.get(name, UNKNOWN))
                declared_at.setdefault(name, instruction.line)
        elif stage:
            _apply(instruction, stage)
    return found


def built(instructions: list[Instruction]) -> list[Instruction]:
    """Those that a build with no `--target` runs: of the last stage, and of all that it takes something from."""
    starts = [at for at, each in enumerate(instructions) if each.verb == "FROM"]
    parts = [instructions[start:end] for start, end in pairwise([*starts, len(instructions)])]
    found, wanted = instructions[: min(starts, default=0)], {str(len(parts) - 1)}
    for number, part in reversed(list(enumerate(parts))):
        image, *rest = part[0].text.lower().split() or [""]
        if not wanted.isdisjoint((str(number), *rest[-1:])) or any("$" in each for each in wanted):
            found += part
            wanted |= {image, *(name.lower() for each in part for name in re.findall(r"from=([^\s,]+)", each.flags))}
    return found


def _stage(instruction: Instruction, outer: dict[str, str], declared_at: dict[str, int], earlier: list[Stage]) -> Stage:
    image, *rest = _words(instruction.text, outer) or [UNKNOWN]
    name = rest[-1] if rest else f"stage {len(earlier) + 1}"
    if parent := next((stage for stage in earlier if stage.name.lower() == image.lower()), None):
        return replace(parent, name=name, steps=[], env=dict(parent.env), inherited=tuple(parent.copies))
    used = [match[1] or match[2] for match in _VARIABLE.finditer(instruction.text)]
    deciding = [
        declared_at[name] for name in used if name in declared_at and re.search(r"\d\.\d|@", outer.get(name, ""))
    ]
    return Stage(name, image, deciding[-1] if deciding else instruction.line)


def _apply(instruction: Instruction, stage: Stage) -> None:
    verb, text, line = instruction.verb, instruction.text, instruction.line
    if verb == "ENV":
        words = _words(text, stage.env)
        if words and "=" not in words[0]:
            words = [f"{words[0]}={' '.join(words[1:])}"]
        stage.env.update(settings(words))
        stage.fixed |= {name for name, _ in settings(words)}
    elif verb == "WORKDIR":
        stage.cwd = absolute(stage.cwd, "".join(_words(text, stage.env)).replace(UNKNOWN, "/unknown"))
    elif verb in ("COPY", "ADD") and "--from" not in instruction.flags and not _heredocs(text):
        stage.steps += _copies(instruction, stage)
    elif verb in ("RUN", "CMD", "ENTRYPOINT"):
        stage.has_command |= verb != "RUN"
        stage.steps += _bind_mounts(instruction, stage)
        if (listed := _json_form(text)) is not None:
            text = shlex.join(listed)
        elif "<<" in text:
            text = _with_heredoc_run(text)
        stage.steps.append(script_of([(text, line)], stage.cwd, dict(stage.env)))


def _with_heredoc_run(text: str) -> str:
    """A here-document is the script where it stands alone, unless `#!` names another program, or is fed to a shell."""
    command, *body = re.split(r"(?<!\\)\n", text)
    rest, opened = _OPENS_HEREDOC.subn("", command.replace("\\\n", ""))
    if opened != 1 or not body or not (runs := _RUNS_INPUT.fullmatch(" ".join(rest.split()))):
        return text
    if not runs[0] and re.match(rf"#!(?! ?{_SHELL})", body[0]):
        return ""
    return "\n".join([(runs[1] or "") + "\n" * command.count("\n"), *body[:-1]])


def _copies(instruction: Instruction, stage: Stage) -> Iterator[Copy]:
    *sources, target = _words(instruction.text, stage.env) or [""]
    destination = absolute(stage.cwd, target.replace(UNKNOWN, "/unknown")).rstrip("/")
    is_folder = len(sources) > 1 or target.endswith(("/", "."))
    for source in sources:
        if re.search("://|^git@", source):
            continue
        source = re.sub(r"^(?:\.\./)+", "", source)  # Nothing leads out of the context.
        if re.search(r"--parents(?!=false)", instruction.flags):
            kept = source.rpartition("/./")[2]  # The folders after that mark are made in the destination.
            folder = posixpath.dirname(kept.rstrip("/")) if fixed_part(kept) != kept else kept
            yield Copy(source, absolute(destination, f"./{folder}"), instruction.line)
        else:
            yield Copy(source, f"{destination}/" if is_folder else destination, instruction.line)


def _bind_mounts(instruction: Instruction, stage: Stage) -> Iterator[Copy]:
    for mount in re.findall(r"--mount=(\S+)", _expanded(instruction.flags, stage.env)):
        options = dict(settings(mount.split(",")))
        if options.get("type", "bind") == "bind" and "from" not in options:
            target = options.get("target") or options.get("dst") or options.get("destination") or "."
            source = options.get("source") or options.get("src") or "."
            yield Copy(source, absolute(stage.cwd, target), instruction.line)


def _expanded(text: str, env: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        known, operator, operand = env.get(match[1] or match[2], UNKNOWN), match[3], match[4]
        if operator in ("-", ":-"):
            return operand if known == UNKNOWN or (operator, known) == (":-", "") else known
        if operator in ("+", ":+") and known != UNKNOWN:
            return "" if (operator, known) == (":+", "") else operand
        return known if not operator or operator.endswith("?") else UNKNOWN

    result = _VARIABLE.sub(value, text)
    return result if len(result) <= len(text) + LONGEST_VALUE else UNKNOWN


def _json_form(text: str) -> list[str] | None:
    if not text.startswith("["):
        return None
    try:
        listed = json.loads(text.replace("\\\n", ""))
    except (ValueError, RecursionError):
        return None
    return [str(word) for word in listed]


def _words(text: str, env: Mapping[str, str]) -> list[str]:
    words = _json_form(text)
    if words is None:
        plain = text.replace("\\\n", "")
        words = [re.sub("[\"']", "", word) for word in _WORD.findall(plain)]
    return [_expanded(word, env) for word in words]

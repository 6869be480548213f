"""Edits to seed into the head of a sync: losses that must be found, and harmless changes that must not be errors.

The edits are made with git, unidiff, PyYAML and the syntax tree, and use none of carrycheck's facts.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property, wraps

import yaml
from unidiff import PatchSet

from benchmarks import script_seeds
from carrycheck.languages.go import syntax

UPSTREAM = "upstream"  # With a path, as the key of an edit to upstream's tree.
COMMENT = re.compile(r"\s*(//(?!\s*\+|go:)|#|/\*|\*)|\s*$")
IMPORT = re.compile(r'\s*(import\s+)?([\w.]+\s+)?"[^"]+"\s*$|import \($|\)$')
LOGGING = re.compile(
    r"\s*(?:[\w.]+\.)?(?:k?log(?:ger|ging|rus)?|\w+Log(?:ger)?|console|level)\.(?!Fatal|Crit|Panic)|\s*print\("
)
# A statement that starts with a call whose first argument is simple.
CALL = re.compile(r"""(\s+)((?:if |return |const )?(?:[\w, ]+ :?= )?(?:await )?[\w.]+\()([\w.]+|"[^"]*")([,)].*\n)""")
ERASED = re.compile(r" as \w+|(?<=\bexport) type(?= {)")  # TypeScript compiles to the same without it.


@dataclass(frozen=True)
class File:
    """One carried file in the four trees, and the patch from upstream's version to the head's."""

    path: str
    old: str
    base: str
    upstream: str | None
    head: str
    patch: str

    def is_carried(self, line):
        text = line.strip()
        return self.base.count(text) > self.old.count(text) and self.head.count(text) > (self.upstream or "").count(
            text
        )

    @cached_property
    def imports(self):
        return set().union(*(script_seeds.import_lines(self.path, text) for text in (self.head, self.upstream or "")))

    def says_something(self, line):
        is_import = (self.path.endswith(".go") and IMPORT.match(line)) or line.strip() in self.imports
        is_idle = COMMENT.match(line) or LOGGING.match(line) or is_import or "// indirect" in line
        return re.search(r"\w", line) and not is_idle


def or_for_scripts(seed):
    """Python and TypeScript get the seed of the same name."""

    @wraps(seed)
    def either(file, rng):
        return (getattr(script_seeds, seed.__name__) if file.path.endswith(script_seeds.ENDINGS) else seed)(file, rng)

    return either


def words(lines, path):
    text = "".join(lines)
    return sorted(re.findall(r"\w+", ERASED.sub("", text) if path.endswith(script_seeds.SCRIPTS) else text))


def revert_hunk(file, rng):
    if file.upstream is None:
        return None
    hunks = []
    for hunk in (hunk for patched in PatchSet(file.patch) for hunk in patched):
        added = [line.value for line in hunk if line.is_added and file.says_something(line.value)]
        removed = [line.value for line in hunk if line.is_removed and file.says_something(line.value)]
        if words(added, file.path) != words(removed, file.path) and any(map(file.is_carried, added)):
            hunks.append(hunk)
    if not hunks:
        return None
    hunk, lines = rng.choice(hunks), file.head.splitlines(keepends=True)
    start = hunk.target_start - 1
    lines[start : start + hunk.target_length] = [line.value for line in hunk.source_lines()]
    text = "".join(lines)
    return None if is_broken(file.path, text) else {file.path: text}


def take_upstream(file, rng):
    theirs = set(map(str.strip, (file.upstream or "").splitlines()))
    ours = [line for line in file.head.splitlines() if line.strip() not in theirs and file.says_something(line)]
    is_restyled = words([file.head], file.path) == words([file.upstream or ""], file.path)
    return {file.path: file.upstream} if any(map(file.is_carried, ours)) and not is_restyled else None


@or_for_scripts
def comment_out_call(file, rng):
    if not file.path.endswith(".go"):
        return None
    lines = file.head.splitlines(keepends=True)
    calls = [
        node
        for node in syntax.walk(syntax.parse(file.head.encode()).root)
        if node.type == "expression_statement"
        and lines[node.start_point[0]].strip() == syntax.text(node).split("\n")[0].strip()
        and file.is_carried(lines[node.start_point[0]])
        and file.says_something(lines[node.start_point[0]])
    ]
    if not calls:
        return None
    call = rng.choice(calls)
    for row in range(call.start_point[0], call.end_point[0] + 1):
        lines[row] = "// " + lines[row]
    return None if is_broken(file.path, "".join(lines)) else {file.path: "".join(lines)}


@or_for_scripts
def reformat(file, rng):
    """Go gets each argument on a line of its own and spaces for tabs; YAML gets another indent and other quotes."""
    if not file.path.endswith(".go"):
        return redump(file, indent=rng.choice([3, 4]), default_flow_style=rng.choice([False, None]), sort_keys=False)
    source = file.head.encode()
    nodes = list(syntax.walk(syntax.parse(source).root))
    breaks = [child.start_byte for node in nodes if node.type == "argument_list" for child in node.named_children]
    for at in sorted(breaks, reverse=True):
        source = source[:at] + b"\n\t\t\t" + source[at:]
    has_raw_text = any(node.type == "raw_string_literal" and "\n" in syntax.text(node) for node in nodes)
    text = source.decode()
    return {file.path: text if has_raw_text else re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)}


def reorder_keys(file, rng):
    return redump(file, sort_keys=True)


@or_for_scripts
def move_function(file, rng):
    parsed, function = carried_function(file, rng)
    if not function:
        return None
    source, node = parsed.source, function.node
    start = node.start_byte
    while (above := node.prev_named_sibling) and above.type == "comment":
        node, start = above, above.start_byte
    imports = [each for each in parsed.root.named_children if each.type in ("package_clause", "import_declaration")]
    moved = "\n".join([*map(syntax.text, imports), source[start : function.node.end_byte].decode()]) + "\n"
    folder, slash, name = file.path.rpartition("/")
    rest = (source[:start] + source[function.node.end_byte :]).decode()
    return {file.path: rest, f"{folder}{slash}moved_{name}": moved}


@or_for_scripts
def rename_local(file, rng):
    parsed, function = carried_function(file, rng)
    nodes = list(syntax.walk(function.node)) if function else []
    declared = [node.child_by_field_name("left") for node in nodes if node.type == "short_var_declaration"]
    names = sorted({syntax.text(name) for left in declared for name in left.named_children} - {"_", *parsed.imports})
    if not names:
        return None
    name, source = rng.choice(names), parsed.source
    for node in reversed(nodes):
        holder = node.parent.parent if node.type == "identifier" else None
        is_key = holder and holder.type == "keyed_element" and holder.named_children[0] == node.parent
        if node.type == "identifier" and syntax.text(node) == name and not is_key:
            source = source[: node.start_byte] + b"renamedValue" + source[node.end_byte :]
    return {file.path: source.decode()}


def port_by_hand(file, rng):
    """A carried call is written in another way: its first argument goes into a local."""
    if not file.path.endswith((".go", *script_seeds.ENDINGS)):
        return None
    lines = file.head.splitlines(keepends=True)
    starts = (
        row for row in range(1, len(lines)) if not lines[row - 1].rstrip().endswith((",", "(", "[", "=", "&&", "||"))
    )
    if not (rows := [row for row in starts if CALL.fullmatch(lines[row]) and file.is_carried(lines[row])]):
        return None
    indent, before, argument, after = CALL.fullmatch(lines[row := rng.choice(rows)]).groups()
    setting = "{} := {}" if file.path.endswith(".go") else "{} = {}" if file.path.endswith(".py") else "const {} = {};"
    lines[row] = f"{indent}{setting.format('ported', argument)}\n{indent}{before}ported{after}"
    return None if is_broken(file.path, "".join(lines)) else {file.path: "".join(lines)}


def upstreams_own_form(file, rng):
    """Upstream has the carries of a file, written in its own way, and the sync takes upstream's file."""
    renamed = file.upstream and file.path.endswith((".go", *script_seeds.ENDINGS)) and rename_local(file, rng)
    edit = renamed and port_by_hand(replace(file, head=renamed[file.path]), rng)
    return edit and edit | {(UPSTREAM, file.path): edit[file.path]}


def carried_function(file, rng):
    parsed = syntax.parse(file.head.encode() if file.path.endswith(".go") else b"")
    carried = [each for each in parsed.functions if any(map(file.is_carried, syntax.text(each.node).splitlines()))]
    return parsed, rng.choice(carried) if carried else None


def redump(file, **style):
    """Through nodes, so that every scalar keeps its spelling."""
    if (
        not file.path.endswith((".yaml", ".yml"))
        or is_broken(file.path, file.head)
        or "{{ " in file.head.replace("${{", "")
    ):
        return None
    documents = list(yaml.compose_all(file.head, yaml.CSafeLoader))
    pending, seen = list(documents), set()
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.CollectionNode) and id(node) not in seen:
            seen.add(id(node))
            is_mapping = isinstance(node, yaml.MappingNode)
            if is_mapping and style["sort_keys"]:
                node.value.sort(key=lambda pair: pair[0].value, reverse=True)
            node.flow_style = style.get("default_flow_style", False)
            pending += [value for _, value in node.value] if is_mapping else node.value
    return {file.path: yaml.serialize_all(documents, Dumper=yaml.CSafeDumper, indent=style.get("indent"), width=100)}


def is_broken(path, text):
    """A seed must leave a file that still parses, as a merge that compiles does."""
    if path.endswith(script_seeds.ENDINGS):
        return script_seeds.is_broken(path, text)
    if path.endswith(".go"):
        return syntax.parse(text.encode()).error_line is not None
    try:
        return (
            path.endswith((".yaml", ".yml"))
            and "/templates/" not in path
            and not list(yaml.compose_all(text, yaml.CSafeLoader))
        )
    except yaml.YAMLError:
        return True


LOSSES = (revert_hunk, take_upstream, comment_out_call, script_seeds.leave_branch)
HARMLESS = (reformat, move_function, rename_local, reorder_keys, port_by_hand, upstreams_own_form)

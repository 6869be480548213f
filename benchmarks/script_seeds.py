"""Seeds for Python and TypeScript, made with syntax trees and real formatters. They use none of carrycheck's facts."""

import re
import subprocess
import tempfile
from pathlib import Path

import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Parser

PYTHON, SCRIPTS = (".py",), (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs")
ENDINGS = PYTHON + SCRIPTS
IMPORTS = ("import_statement", "import_from_statement")
FORMATTERS = {
    "ruff": (
        PYTHON,
        ["ruff", "format", "--no-cache", "--isolated", "--line-length=60", "--config=format.quote-style='single'"],
    ),
    "black": (PYTHON, ["black", "--quiet", "--line-length=110", "--skip-magic-trailing-comma"]),
    "prettier": (
        SCRIPTS,
        ["prettier", "--write", "--no-config", "--print-width=60", "--no-semi", "--arrow-parens=avoid"],
    ),
}


def nodes(path, text):
    """In source order."""
    typed = tree_sitter_typescript.language_typescript if path.endswith(".ts") else tree_sitter_typescript.language_tsx
    grammar = tree_sitter_python.language if path.endswith(PYTHON) else typed
    found, pending = [], [Parser(Language(grammar())).parse(text.encode()).root_node]
    while pending:
        found.append(pending.pop())
        pending += reversed(found[-1].named_children)
    return found


def is_broken(path, text):
    if not path.endswith(PYTHON):
        return nodes(path, text)[0].has_error
    try:
        compile(text, path, "exec", dont_inherit=True)
    except SyntaxError:
        return True
    return False


def import_lines(path, text):
    lines, found = text.split("\n"), nodes(path, text) if path.endswith(ENDINGS) else []
    return {lines[row].strip() for node in found if node.type in IMPORTS for row in rows(node)}


def rows(node):
    return range(node.start_point[0], node.end_point[0] + 1)


def formatted(files, formatter):
    """A file that the formatter refuses stays as it is."""
    endings, command = FORMATTERS[formatter]
    with tempfile.TemporaryDirectory() as folder:
        copies = {
            path: Path(folder, f"{n}{Path(path).suffix}") for n, path in enumerate(files) if path.endswith(endings)
        }
        for path, copy in copies.items():
            copy.write_text(files[path])
        if copies:
            subprocess.run([*command, "."], cwd=folder, capture_output=True, check=False)
        return {path: text for path, copy in copies.items() if (text := copy.read_text()) != files[path]}


def reformat(file, rng):
    formatter = rng.choice(["ruff", "black"]) if file.path.endswith(PYTHON) else "prettier"
    return formatted({file.path: file.head}, formatter)


def own_statements(file):
    """Carried calls that have their lines to themselves."""
    lines = file.head.split("\n")
    return [
        node
        for node in nodes(file.path, file.head)
        if node.type == "expression_statement"
        and node.named_children[0].type.startswith(("call", "await"))
        and "\n".join(lines[row] for row in rows(node)).strip() == node.text.decode()
        and file.is_carried(lines[node.start_point[0]])
        and file.says_something(lines[node.start_point[0]])
    ]


def sound(file, lines):
    return None if is_broken(file.path, text := "\n".join(lines)) else {file.path: text}


def comment_out_call(file, rng):
    if not (calls := own_statements(file)):
        return None
    lines, mark = file.head.split("\n"), "# " if file.path.endswith(PYTHON) else "// "
    for row in rows(rng.choice(calls)):
        lines[row] = mark + lines[row]
    return sound(file, lines)


def leave_branch(file, rng):
    """The last call of a branch comes to stand after it."""
    if not file.path.endswith(ENDINGS):
        return None
    last = [
        node
        for node in own_statements(file)
        if node.parent.parent and node.parent.parent.type == "if_statement" and node.prev_named_sibling
        if node == node.parent.named_children[-1] and node.parent == node.parent.parent.named_children[-1]
    ]
    if not last:
        return None
    call, lines = rng.choice(last), file.head.split("\n")
    branch, step = call.parent.parent, call.start_point[1] - call.parent.parent.start_point[1]
    moved = [lines[row][step:] if lines[row][:step].isspace() else lines[row] for row in rows(call)]
    lines[call.start_point[0] : branch.end_point[0] + 1] = [
        *lines[call.end_point[0] + 1 : branch.end_point[0] + 1],
        *moved,
    ]
    return sound(file, lines)


def carried(file, candidates, rng):
    found = [node for node in candidates if any(map(file.is_carried, node.text.decode().splitlines()))]
    return rng.choice(found) if found else None


def move_function(file, rng):
    """Into a new module, from which the old one imports it."""
    root, source = nodes(file.path, file.head)[0], file.head.encode()
    heading = re.compile(r"(?s)(?:@.*?\n)*?(?:export )?(?:async )?(?:def|class|function|const(?=[^\n]*=>)) (\w+)")
    if not (node := carried(file, [each for each in root.named_children if heading.match(each.text.decode())], rng)):
        return None
    folder, slash, name = file.path.rpartition("/")
    symbol, module = heading.match(node.text.decode())[1], f"moved_{name.rpartition('.')[0]}"
    if file.path.endswith(PYTHON):
        link, moved = f"from .{module} import {symbol}", node.text.decode()
    else:
        link = f"import {{ {symbol} }} from './{module}';" + f"\nexport {{ {symbol} }};" * (
            node.type == "export_statement"
        )
        moved = "export " * (node.type != "export_statement") + node.text.decode()
    imports = [each.text.decode() for each in root.named_children if each.type in IMPORTS]
    rest = (source[: node.start_byte] + link.encode() + source[node.end_byte :]).decode()
    return {file.path: rest, f"{folder}{slash}moved_{name}": "\n".join([*imports, moved, ""])}


def rename_local(file, rng):
    everything = nodes(file.path, file.head)
    kinds = ("function_definition", "function_declaration", "method_definition", "arrow_function")
    if not (function := carried(file, [node for node in everything if node.type in kinds], rng)):
        return None
    inside = [node for node in everything if function.start_byte <= node.start_byte < function.end_byte]
    setters = (node.named_children[0] for node in inside if node.type in ("assignment", "variable_declarator"))
    # A name that also means something else there is left alone.
    others = {
        part.text
        for node in inside
        if node.type.endswith(("parameters", "_pattern", "global_statement", "nonlocal_statement"))
        or "shorthand" in node.type
        for part in inside
        if node.start_byte <= part.start_byte < node.end_byte
    }
    if not (names := sorted({node.text for node in setters if node.type == "identifier"} - others)):
        return None
    name, source = rng.choice(names), file.head.encode()
    for node in reversed(inside):
        is_label = node.parent and node == node.parent.child_by_field_name(
            {"attribute": "attribute", "keyword_argument": "name"}.get(node.parent.type, "none")
        )
        if node.type == "identifier" and node.text == name and not is_label:
            source = source[: node.start_byte] + b"RenamedValue" + source[node.end_byte :]
    return {file.path: source.decode()}

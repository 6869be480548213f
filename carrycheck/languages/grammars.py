"""Runs tree-sitter within a budget: its recovery from errors can take minutes on a few pages of garbage."""

from __future__ import annotations

import time

from tree_sitter import Node, Parser, Tree

from carrycheck import limits
from carrycheck.errors import ParseError

# Only a source that comes in chunks can be given up on. None of this size or less takes long.
_CHUNK_BYTES = 1024


def parse(parser: Parser, source: bytes | bytearray) -> Tree:
    """Raises `ParseError` past the budget."""
    if len(source) <= _CHUNK_BYTES:
        return parser.parse(source)
    budget = limits.PARSE_SECONDS + limits.PARSE_SECONDS_A_MEGABYTE * len(source) / 1e6
    # CPU time takes a system call to read, and it cannot run out before the wall clock's has.
    earliest, deadline = time.monotonic() + budget, time.thread_time() + budget

    try:
        tree = parser.parse(
            lambda offset, _: source[offset : offset + _CHUNK_BYTES],
            progress_callback=lambda *_: time.monotonic() > earliest and time.thread_time() > deadline,
        )
    except ValueError:
        parser.reset()  # Or it would go on from there with the next source.
        raise ParseError("its syntax is too garbled to be read in time") from None
    # Nodes would fetch their text through the callback. A sound tree is taken over whole, at no cost.
    return parser.parse(source) if tree.root_node.has_error else parser.parse(source, tree)


def text(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def parts(node: Node | None) -> list[Node]:
    """Named children without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def error_line(root: Node) -> int | None:
    """Where the first syntax error is."""
    node = root
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node.start_point[0] + 1 if root.has_error else None

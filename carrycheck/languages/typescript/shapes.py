"""The facts of TypeScript's types, classes, imports and exports."""

from __future__ import annotations

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.code import CodeReading
from carrycheck.languages.typescript import syntax
from carrycheck.languages.typescript.wording import TypeScriptWording
from carrycheck.model.facts import Kind, readable

_MARKS = ("?", "static", "readonly", "accessibility_modifier")


class ShapeReading(CodeReading):
    wording = TypeScriptWording
    _words: TypeScriptWording

    def _on_import_statement(self, node: Node) -> None:
        for each in syntax.imports(node):
            self._import(each, acts=not each.name)

    def _on_export_statement(self, node: Node) -> None:
        source = self._words.brief(node.child_by_field_name("source"))
        clause = next((each for each in parts(node) if each.type in ("export_clause", "namespace_export")), None)
        for each in parts(clause):
            names = parts(each) or [each]
            slot = f"export {text(names[-1])}"
            self._add(Kind.KEYWORD, each, f"{slot} = {text(names[0])} {source}", slot=slot, name=slot)
        if source and not clause:
            self._add(Kind.KEYWORD, node, f"export * from {source}", name=f"export * from {source}")
        if not source and not clause:
            self._keyword(node.children[0], "export")
            if (value := node.child_by_field_name("value")) and self._words.bare(value).type == "identifier":
                self._add(Kind.ASSIGNMENT, value, f"set  = {self._words.brief(value)}", slot="set ", name="the export")
            self._visit_children(node)

    def _on_class_declaration(self, node: Node) -> None:
        with self._within(*self._nested(node)):
            self._visit_children(node)

    _on_abstract_class_declaration = _on_class_declaration

    def _on_extends_clause(self, node: Node) -> None:
        for each in (part for part in parts(node) if part.type != "type_arguments"):
            said = self._words.brief(each)
            self._add(Kind.FIELD, each, f"base {said}", name=f"{readable(said)} (a base type)")
            self._visit(each)

    _on_implements_clause = _on_extends_type_clause = _on_extends_clause

    def _on_public_field_definition(self, node: Node) -> None:
        name, value = node.child_by_field_name("name") or node, node.child_by_field_name("value")
        for each in node.children_by_field_name("decorator"):
            self._visit(each)
        said = self._words.brief(name).strip('"')
        if value and self._name.endswith(f".{said}"):  # A method in all but its form.
            self._visit(value)
            return
        marks = "".join(f"{text(each)} " for each in node.children if each.type in _MARKS)
        self._field(node, self._inner(said), node.child_by_field_name("type"), value, marks)

    _on_property_signature = _on_enum_assignment = _on_public_field_definition

    def _inner(self, name: str) -> str:
        return f"{self._owner}.{name}".lstrip(".")

    def _on_enum_body(self, node: Node) -> None:
        for each in node.named_children:
            if each.type in ("property_identifier", "string"):
                self._field(each, text(each).strip("\"'"), None, None)
            else:
                self._visit(each)

    def _on_method_signature(self, node: Node) -> None:
        name = self._inner(text(node.child_by_field_name("name")) or node.type.replace("_", " "))
        self._add(Kind.FIELD, node, f"method {name} = {self._words.brief(node)}", name=name)

    _on_abstract_method_signature = _on_index_signature = _on_call_signature = _on_method_signature
    _on_construct_signature = _on_function_signature = _on_method_signature

    def _on_type_alias_declaration(self, node: Node) -> None:
        self._alternatives(node.child_by_field_name("value") or node)

    def _alternatives(self, kind: Node) -> None:
        """One fact for each member of a union. A record among them goes by its first constant."""
        kind = self._words.bare(kind)
        if kind.type in ("union_type", "intersection_type"):
            for each in self._words.members(kind):
                self._alternatives(each)
            return
        said, fields = self._words.brief(kind), parts(kind) if kind.type == "object_type" else []
        values = (self._words.brief(each.child_by_field_name("type")) for each in fields)
        is_member = kind.parent is not None and kind.parent.type == "union_type"
        label = next((value for value in values if is_member and value.startswith('"')), "")
        self._add(
            Kind.FIELD, kind, f"type {label or said}", name=readable(label or said), weak=said == "{}" and not label
        )
        with self._within(owner=label.strip('"')):
            self._visit(kind)

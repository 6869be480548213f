"""A program's files in Go, Python or TypeScript."""

import re
from collections import defaultdict

from benchmarks.behaviour.programs import walk


class Language:
    """`forms` has the lines of each kind of statement. `...` stands for its body."""

    forms, indent, suffix = {}, "", ""

    def files(self, program):
        self._functions, by_file = {each.name: each for each in program}, defaultdict(list)
        for function in program:
            by_file[function.file].append(function)
        return {f"app/{file}{self.suffix}": self.file(file, found) for file, found in by_file.items()}

    def lines(self, body, function, scope):
        for step in body:
            for line in self.form(step, function, scope).split("\n"):
                if line in ("...", "...else"):
                    inner = self.lines(step.body if line == "..." else step.other, function, {*scope, step.name})
                    yield from (self.indent * self.is_indented(step) + each for each in inner)
                else:
                    yield line.replace("$text", self.spelt(step.text)).replace("$name", step.name)
            scope = {*scope, step.name}

    def form(self, step, function, scope):
        if step.kind == "helper":
            return self.forms["effect" if not step.name else "set" if step.name in scope else "let"]
        return self.forms["else" if step.other else step.kind]

    def is_indented(self, step):
        return True

    def spelt(self, text):
        return text

    def body(self, function):
        return [self.indent + each for each in self.lines(function.body, function, {*function.parameters})]

    def elsewhere(self, file, functions):
        called = {x.text.partition("(")[0] for each in functions for x in walk(each.body) if x.kind == "helper"}
        return [self._functions[name] for name in sorted(called) if self._functions[name].file != file]


class Go(Language):
    indent, suffix = "\t", ".go"
    forms = {  # noqa: RUF012
        "effect": "$text",
        "step": "if err := $text; err != nil {\n\treturn $zeroerr\n}",
        "let": "$name := $text",
        "set": "$name = $text",
        "if": "if $text {\n...\n}",
        "else": "if $text {\n...\n} else {\n...else\n}",
        "for": "for _, $name := range $text {\n...\n}",
        "switch": "switch $text {\n...\n}",
        "case": "case $text:\n...",
        "block": "if err := $text(func() error {\n...\n\treturn nil\n}); err != nil {\n\treturn $zeroerr\n}",
        "defer": "defer $text",
        "fail": "return $zero$text",
        "return": "return $zeronil",
        "continue": "continue",
    }

    def form(self, step, function, scope):
        form = super().form(step, function, scope)
        if step.kind == "helper" and self._fails(self._functions[step.text.partition("(")[0]]):
            assigned = "$name, err := $text\nif err != nil {\n\treturn $zeroerr\n}"
            form = assigned if step.name else self.forms["step"]
        return form.replace("$zero", "0, " * bool(function.result))

    def is_indented(self, step):
        return step.kind != "switch"

    def _fails(self, function):
        kinds = ("step", "fail", "return", "block", "helper")
        return function.name == "Serve" or any(each.kind in kinds for each in walk(function.body))

    def file(self, file, functions):
        parts = ['package app\n\nimport "example.com/kit"']
        for each in functions:
            results = [("int", each.result)] * bool(each.result) + [("error", "nil")] * self._fails(each)
            types = ", ".join(kind for kind, _ in results)
            types = f"({types}) " if results[1:] else f"{types} " * bool(types)
            heading = f"func {each.name}({', '.join(f'{x} int' for x in each.parameters)}) {types}{{"
            last = [f"\treturn {', '.join(value for _, value in results)}"] * bool(results)
            parts.append("\n".join([heading, *self.body(each), *last, "}"]))
        return "\n\n".join(parts) + "\n"


class Python(Language):
    indent, suffix = "    ", ".py"
    forms = {  # noqa: RUF012
        **dict.fromkeys(("effect", "step", "defer"), "$text"),
        **dict.fromkeys(("let", "set"), "$name = $text"),
        "if": "if $text:\n...",
        "else": "if $text:\n...\nelse:\n...else",
        "for": "for $name in $text:\n...",
        "switch": "match $text:\n...",
        "case": "case $text:\n...",
        "block": "with $text():\n...",
        "fail": "raise $text()",
        "return": "return",
        "continue": "continue",
    }

    def spelt(self, text):
        return re.sub("!", "not ", text).replace("&&", "and").replace("||", "or")

    def file(self, file, functions):
        imports = [f"from app.{each.file} import {each.name}" for each in self.elsewhere(file, functions)]
        parts = ["\n".join(["import kit", *imports])]
        for each in functions:
            last = [f"    return {each.result}"] * bool(each.result)
            parts.append("\n".join([f"def {each.name}({', '.join(each.parameters)}):", *self.body(each), *last]))
        return "\n\n\n".join(parts) + "\n"


class TypeScript(Language):
    indent, suffix = "  ", ".ts"
    forms = {  # noqa: RUF012
        **dict.fromkeys(("effect", "step", "defer"), "$text;"),
        "let": "let $name = $text;",
        "set": "$name = $text;",
        "if": "if ($text) {\n...\n}",
        "else": "if ($text) {\n...\n} else {\n...else\n}",
        "for": "for (let $name of $text) {\n...\n}",
        "switch": "switch ($text) {\n...\n}",
        "case": "case $text: {\n...\n  break;\n}",
        "block": "$text(() => {\n...\n});",
        "fail": "throw $text();",
        "return": "return;",
        "continue": "continue;",
    }

    def file(self, file, functions):
        imports = [f'import {{ {each.name} }} from "./{each.file}";' for each in self.elsewhere(file, functions)]
        parts = ["\n".join(['import * as kit from "kit";', *imports])]
        for each in functions:
            heading = f"export function {each.name}({', '.join(each.parameters)}) {{"
            parts.append("\n".join([heading, *self.body(each), *[f"  return {each.result};"] * bool(each.result), "}"]))
        return "\n\n".join(parts) + "\n"


LANGUAGES = {"go": Go(), "python": Python(), "typescript": TypeScript()}

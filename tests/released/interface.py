"""Lists what a program may rely on, one item a line. A release keeps the output as `interface.txt`."""

import dataclasses
import enum
import inspect

import typer

from carrycheck import audit, findings, report
from carrycheck.cli import application


def items():
    yield from (f"rule {rule}" for rule in audit.rules())
    yield from (f"format {name}" for name in report.FORMATS)
    for name, command in typer.main.get_command(application()).commands.items():
        yield from (f"flag {name} {flag}" for parameter in command.params for flag in parameter.opts)
    for function in (audit.verify, audit.inventory, audit.rules, report.render):
        yield from (f"argument {function.__name__} {name}" for name in inspect.signature(function).parameters)
    for name, kind in inspect.getmembers(findings, inspect.isclass):
        if name in findings.__all__:
            members = kind.__members__ if issubclass(kind, enum.Enum) else [f.name for f in dataclasses.fields(kind)]
            yield from (f"member {name} {member}" for member in members)


if __name__ == "__main__":
    print(*sorted(items()), sep="\n")

"""`carrycheck explain`: what a rule means, and what to do about it."""

from typing import Annotated

import typer

from carrycheck.errors import CarrycheckError


def command(
    rule: Annotated[str | None, typer.Argument(help="A rule's id. Without one, all rules are listed.")] = None,
    schema: Annotated[
        str | None, typer.Option(metavar="carries|flows", help="Print the JSON Schema of that file instead.")
    ] = None,
) -> None:
    """Say what a rule means, and what to do about it."""
    from carrycheck import audit
    from carrycheck.config.schema import schemas
    from carrycheck.config.shapes import hint

    if schema is not None:
        texts = {name.partition(".")[0]: text for name, text in schemas().items()}
        if schema not in texts:
            raise CarrycheckError(f"There is no schema `{schema}`. {hint(schema, texts)}")
        typer.echo(texts[schema], nl=False)
        return
    rules = audit.rules()
    if rule is None:
        width = max(map(len, rules))
        for each in rules.values():
            typer.echo(f"{each.id:{width}}  {each.severity:7}  {each.summary}")
    elif found := rules.get(rule):
        typer.echo(f"{found.id}: {found.severity} by default, from the {found.check} check\n")
        typer.echo(f"{found.summary}\n\nWhat to do: {found.remedy}\n")
        typer.echo('To accept one finding: carrycheck waive ID --reason "..."')
    else:
        raise CarrycheckError(f"There is no rule `{rule}`. {hint(rule, rules)} `carrycheck explain` lists them all.")

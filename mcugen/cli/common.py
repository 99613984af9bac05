"""What the commands share: options derived from their declarations, --help in groups, and JSON."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from mcugen.support.options import Declaration, Group, Options, declarations_of, flag_of

Callback = TypeVar("Callback", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)


class GroupedOption(click.Option):
    def __init__(self, *arguments: Any, group: Group, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.group = group


class GroupedCommand(click.Command):
    """Lists its options under titles. One that was declared here, such as -o, is among the common ones."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = [
            (getattr(each, "group", Group.COMMON), each.get_help_record(ctx))
            for each in self.get_params(ctx)
            if isinstance(each, click.Option)
        ]
        for group in Group:
            if listed := [record for own, record in records if own is group and record]:
                with formatter.section(group.value):
                    formatter.write_dl(listed, col_max=28)


def options_of(*kinds: type[Options]) -> Callable[[Callback], Callback]:
    """Gives a command these classes' options. It gets their text, or None, which their readers then check."""
    defaults = {name: getattr(kind, name) for kind in kinds for name in kind.declarations()}

    def add(command: Callback) -> Callback:
        for name, declared in reversed(declarations_of(kinds).items()):
            command = _option(name, declared, defaults[name])(command)
        return command

    return add


def _option(name: str, declared: Declaration, default: object) -> Callable[[Callback], Callback]:
    remarks = [f"[default: {default}]"] * bool(default) + ["Repeatable."] * declared.repeatable
    settings: dict[str, Any] = (
        {"metavar": declared.value} if declared.value else {"is_flag": True, "default": None}
    )
    return click.option(
        declared.flag or flag_of(name),
        name,
        cls=GroupedOption,
        group=declared.group,
        help=" ".join([declared.help, *remarks]),
        multiple=declared.repeatable,
        callback=lambda _context, _option, value: None if value == () else value,
        **settings,
    )


json_option = click.option(
    "--json",
    "as_json",
    cls=GroupedOption,
    group=Group.OUTPUT,
    is_flag=True,
    help="Print one JSON object instead.",
)


def print_json(result: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))

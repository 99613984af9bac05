"""mcugen.toml: a command's options, kept beside the data."""

import tomllib
from pathlib import Path
from typing import Any

import click

from mcugen.cli.common import GroupedCommand
from mcugen.errors import McugenError, suggestion
from mcugen.training.options import is_share

FILE_NAME = "mcugen.toml"
_SOURCES = ("data", "formula", "sensor")
_PATHS = ("data", "out", "test", "join", "plot", "report", "junit", "layout_from")


class Configured(GroupedCommand):
    """Takes its defaults from --config or, when it is given no data, from mcugen.toml in this folder."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[0]
        has_data = any(isinstance(given.get(key), tuple | list | str) and given[key] for key in _SOURCES)
        named = isinstance(given.get("config"), str)
        helper = self.get_help_option(ctx)
        if (named or not has_data) and not (helper and given.get(str(helper.name)) is True):
            path = Path(given["config"] if named else FILE_NAME)
            if not named and not path.exists():
                raise click.UsageError(f"Name a data file, or put the options in {FILE_NAME}.", ctx)
            ctx.default_map = self.defaults(path)
            if not has_data and not any(map(ctx.default_map.get, _SOURCES)):
                raise McugenError(f'{path} names no data. Add a line such as: data = "readings.csv"')
        return super().parse_args(ctx, args)

    def defaults(self, path: Path) -> dict[str, Any]:
        """Keys are the long options, `data` and `out`. Paths are relative to the file."""
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise McugenError(f"Cannot read {path}: {error}.") from error
        parameters = {
            spelling.lstrip("-"): (parameter, spelling in parameter.secondary_opts)
            for parameter in self.params
            for spelling in (*parameter.opts, *parameter.secondary_opts)
            if spelling not in ("-o", "--config")
        }
        defaults: dict[str, Any] = {}
        keys: dict[str, str] = {}
        for key, value in settings.items():
            if key.replace("_", "-") not in parameters:
                raise McugenError(f"{path} has an unknown option, {key!r}. {suggestion(key, parameters)}")
            parameter, negated = parameters[key.replace("_", "-")]
            name, default = str(parameter.name), _default(parameter, negated, key, value, path)
            if defaults.setdefault(name, default) != default:
                raise McugenError(f"{path} sets both {keys[name]} and {key}. Keep one.")
            keys[name] = key
        return {"out": str(path.parent / "out"), **defaults}


def _default(parameter: click.Parameter, negated: bool, key: str, value: object, path: Path) -> object:
    """A setting as the command line would give it."""
    if isinstance(parameter, click.Option) and parameter.is_flag:
        if not isinstance(value, bool):
            raise McugenError(f"In {path}, {key} takes true or false.")
        return value != negated
    values = value if isinstance(value, list) else [value]
    if not all(type(each) in (str, int, float) for each in values):
        raise McugenError(f"In {path}, {key} takes text, a number or a list.")
    paths = parameter.name in _PATHS and not (parameter.name == "test" and any(map(is_share, values)))
    texts = [str(path.parent / str(each) if paths else each) for each in values]
    if parameter.multiple or parameter.nargs != 1:
        return texts
    if parameter.name in _PATHS and len(texts) != 1:
        raise McugenError(f"In {path}, {key} takes one path.")
    return ",".join(texts)

"""Write options.md from the options' declarations: `make examples`."""

from collections import defaultdict
from pathlib import Path

import click

from mcugen.cli import main
from mcugen.support.options import Group

PAGE = Path(__file__).with_name("options.md")
OPENING = """# Options

```sh
mcugen build --help
```

Each command's `--help` lists its own options. This page has all of them, and `make examples` writes it from
their declarations. In Python and in `mcugen.toml`, `--max-error` is `max_error`.
"""


def page() -> str:
    context = click.Context(main)
    names = main.list_commands(context)
    takers: dict[tuple[str, str, Group], list[str]] = defaultdict(list)  # by an option's spelling and help
    for name in names:
        for option in main.get_command(context, name).params:
            if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                takers[*record, getattr(option, "group", Group.COMMON)].append(name)
    # The options of build are the most, and keep their groups. The others stand under their first command.
    rows: dict[str, list[str]] = {title: [] for title in (*(each.value for each in Group), *names)}
    for (spelling, meaning, group), commands in takers.items():
        cells = f"`{spelling}`", ", ".join(commands), meaning.replace("*", r"\*")
        line = " | ".join(each.replace("|", r"\|") for each in cells)
        rows[group.value if "build" in commands else commands[0]].append(f"| {line} |\n")
    heading = "| option | commands | meaning |\n| --- | --- | --- |\n"
    return "\n".join(
        [OPENING, *(f"## {title}\n\n{heading}{''.join(own)}" for title, own in rows.items() if own)]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

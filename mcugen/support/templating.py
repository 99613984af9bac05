"""The one way in which templates are found and rendered."""

from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from mcugen.version import VERSION

FOLDER = Path(str(resources.files("mcugen.templates")))


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Compiled templates, in a temporary folder that only this user can write.

    Compiling is a third of a small export's time. Jinja compiles a changed template again, and a cache that
    cannot be written stops nothing.
    """

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=jinja2.select_autoescape(["html.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    with suppress(OSError, RuntimeError):  # Jinja refuses a folder that is not private
        environment.bytecode_cache = _Bytecode(pattern=f"mcugen-{VERSION}-%s.cache")
    return environment


def render(template: str, /, **context: Any) -> str:
    return _environment().get_template(template).render(context)

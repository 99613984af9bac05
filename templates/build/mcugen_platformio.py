"""Keeps headers up to date in a PlatformIO project. Copy this file beside platformio.ini, and add:

    extra_scripts = pre:mcugen_platformio.py
    custom_mcugen_headers = probe
    custom_probe_data = readings.csv
    custom_probe_options = --target celsius --fixed

Each name in custom_mcugen_headers gives NAME.h on the include path, from these settings:

    custom_NAME_data     tables, one on each line, for `mcugen build`, which trains, exports and verifies
    custom_NAME_config   with the data, an mcugen.toml that holds options
    custom_NAME_layout   with the data and --unit, the model file that shipped records were made with
    custom_NAME_model    in place of the data, a model file, for `mcugen export`
    custom_NAME_options  more options, quoted as in a POSIX shell. With --split, NAME.c is compiled too

custom_mcugen is the program, and custom_mcugen_cc the host's C compiler. This runs in PlatformIO's own
Python, which cannot import mcugen.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

Import("env")  # noqa: F821
environment = env  # noqa: F821
PROJECT = Path(environment.subst("$PROJECT_DIR"))
# Not in the build folder, which PlatformIO empties unasked: mcugen compares each interface with the last.
FOLDER = Path(environment.subst("$PROJECT_WORKSPACE_DIR"), "mcugen", environment.subst("$PIOENV"))


def fail(message):
    print(f"mcugen: {message}", file=sys.stderr)
    environment.Exit(1)


def setting(key, default=""):
    return environment.GetProjectOption(f"custom_{key}".lower(), default).strip()


def paths(key):
    return [line.strip() for line in setting(key).splitlines() if line.strip()]


def command_for(name):
    """The command, and the files that it reads."""
    data, config, layout, model = (paths(f"{name}_{key}") for key in ("data", "config", "layout", "model"))
    if bool(model) == bool(data or config or layout) or not (model or data):
        fail(f"{name} needs custom_{name}_data or custom_{name}_model. A config and a layout go with data.")
    program, options = setting("mcugen", "mcugen"), shlex.split(setting(f"{name}_options"))
    if model:
        return [program, "export", *options, "-o", str(FOLDER / f"{name}.h"), "--", *model], model
    command = [program, "build", *(["--config", *config] if config else ["--float"]), "--require-layout"]
    command += ["--layout-from", *layout] if layout else []
    return [*command, *options, "--name", name, "-o", str(FOLDER), "--", *data], [*data, *config, *layout]


def update(name):
    """The stamp records the last command that succeeded, and what its files held."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        fail(f"{name!r} is not a name of letters, digits and single underscores.")
    command, sources = command_for(name)
    state = repr([command, *(hashlib.sha256((PROJECT / each).read_bytes()).hexdigest() for each in sources)])
    header, stamp = FOLDER / f"{name}.h", FOLDER / f"{name}.command"
    if header.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == state:
        return
    both_kinds = [FOLDER / f"{name}_{kind}.h" for kind in ("float", "fixed")]
    for path in (stamp, *both_kinds):
        path.unlink(missing_ok=True)
    # The firmware's CC may be a cross compiler.
    status = subprocess.call(command, cwd=PROJECT, env={**os.environ, "CC": setting("mcugen_cc")})
    if status:
        fail(f"failed for {name}.h ({status}).")
    if not header.exists() or any(path.exists() for path in both_kinds):
        fail(f"wrote no {name}.h: give --fixed or --float.")
    stamp.write_text(state, encoding="utf-8")


def main():
    names = setting("mcugen_headers").replace(",", " ").split()
    if not names:
        fail("custom_mcugen_headers names no header.")
    for name in names:
        try:
            update(name)
        except (OSError, ValueError) as error:
            fail(f"cannot make {name}.h: {error}. custom_mcugen names the program, if it is not on the PATH.")
    environment.Append(CPPPATH=[str(FOLDER)])
    if sources := [f"+<{name}.c>" for name in names if "--split" in shlex.split(setting(f"{name}_options"))]:
        environment.BuildSources(os.path.join("$BUILD_DIR", "mcugen"), str(FOLDER), " ".join(sources))


if environment.IsCleanTarget():
    shutil.rmtree(FOLDER, ignore_errors=True)
else:
    main()

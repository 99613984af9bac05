"""`export`: from a model to a header."""

from pathlib import Path
from typing import Any

from mcugen.emit import packages
from mcugen.emit.header import Header, emit
from mcugen.emit.replacing import check_interface, check_replacement
from mcugen.model import Model, as_model
from mcugen.plan import plan
from mcugen.spec.options import ExportOptions, PlacementOptions
from mcugen.support import files
from mcugen.support.options import takes
from mcugen.support.progress import progress

OPTIONS = (ExportOptions, PlacementOptions)


@takes(*OPTIONS)
def export(model: Model | files.PathLike, path: files.PathLike | None = None, **options: Any) -> Header:
    """Make a header, and write it if `path` is given. The options are those of `mcugen export`.

    `package` is its --as. `input` also takes {"adc": (0, 4095)} or {"t": (-40, 85, 0.01)}, and `output`
    and `tolerance` take {"y": 0.1}.
    """
    placement, loaded = PlacementOptions.read(options), as_model(model)
    files.keep_kind(None if placement.package else path, ".h")
    name = options.get("name") or (Path(path).stem if path else loaded.outputs[0].name)
    header = generate(loaded, ExportOptions.read({**options, "name": name}))
    if path is not None:
        files.keep_apart(files.paths_in(model), [path])
        files.write_all(files_of(header, Path(path), placement))
    return header


def generate(model: Model, options: ExportOptions) -> Header:
    with progress("Planning the header"):
        return emit(plan(model, options))


def files_of(header: Header, destination: Path, placement: PlacementOptions) -> dict[Path, str | bytes]:
    """The header or its package, for `files.write_all`. Refuses where writing it would lose something."""
    if not placement.package:
        header.changes.extend(check_replacement(destination, header.contract, placement.new_interface))
        return header.contents(destination)
    contents = packages.contents(header, placement.package, destination)
    old = packages.header_at(destination, header.name)
    header.changes.extend(check_interface(str(destination), old, header.contract, placement.new_interface))
    return contents

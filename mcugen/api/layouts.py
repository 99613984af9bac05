"""Which earlier model a fleet takes its record layout from, so that shipped records go on loading."""

from dataclasses import dataclass
from pathlib import Path

from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.calibration import can_share_layout, factory_layout
from mcugen.model.file import how_to_keep_layout, load, model_at
from mcugen.support.options import Group, Options, option, path, switch


@dataclass(frozen=True)
class LayoutOptions(Options):
    layout_from: Path | None = option(
        path, "FILE", "Keep the record layout of this model file, so that its records load.", Group.FLEET
    )
    require_layout: bool = switch(
        "Refuse --unit without --layout-from. The helpers for build systems give this.", Group.FLEET
    )

    def require_suitable(self, unit: str | None) -> None:
        if self.layout_from and not unit:
            raise McugenError("--layout-from is for the records of a fleet, and needs --unit.")
        if self.require_layout and unit and not self.layout_from:
            raise McugenError(
                "With --unit, a clean build could make a new layout, in which no shipped record loads. "
                "Make the model file once with `mcugen train`, and keep it with the source. Then build from "
                "it as the MODEL, or keep the DATA and add --layout-from FILE."
            )


def predecessor(new: Model, destination: Path | None, layout_from: Path | None) -> tuple[Path, Model] | None:
    """The model whose records `new` must load, and its file: --layout-from, or the one that it replaces."""
    old = model_at(destination)
    replaced = (destination, old) if destination and old and can_share_layout(old, new) else None
    if layout_from is None:
        return replaced
    named = load(layout_from)
    if not named.fleet:
        raise McugenError(
            f"--layout-from takes a model that was trained with --unit, and {layout_from} was not."
        )
    if not can_share_layout(named, new):
        raise McugenError(
            f"The new model would not load the records of {layout_from}. {how_to_keep_layout(named)}"
        )
    # An earlier run from the same file may have widened the limits, and passed units within those.
    if replaced and factory_layout(replaced[1]).accepts_all_of(factory_layout(named)):
        return replaced
    return layout_from, named

"""From panels to a picture. matplotlib is imported only when one is drawn."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from mcugen.errors import optional
from mcugen.support.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Panel = Callable[["Axes"], None]

DATA, MODEL = "#2563a8", "#d9531e"
_MANY_DOTS = 300
_STYLE = {
    "text.parse_math": False,  # a column called $a$ is text
    "svg.fonttype": "none",  # the viewer has fonts for names that matplotlib's own cannot show
    "svg.hashsalt": "mcugen",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.alpha": 0.3,
    "font.size": 9,
}
_UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def _styled() -> Iterator[None]:
    style = optional("matplotlib.style", "plot", "Drawing")
    with style.context(["default", _STYLE]), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", UserWarning)  # about glyphs that the font lacks, and crowded labels
        yield


def figure(panels: Sequence[Panel], width: float = 9) -> "Figure":
    """Up to two panels in a row. The width is in inches."""
    with _styled():
        from matplotlib.figure import Figure

        columns = min(2, len(panels))
        rows = math.ceil(len(panels) / columns)
        drawn = Figure(figsize=(width, rows * min(0.7 * width / columns, 4.5)), layout="constrained")
        for position, panel in enumerate(panels, 1):
            panel(drawn.add_subplot(rows, columns, position))
    return drawn


def as_bytes(drawn: "Figure", suffix: str) -> bytes:
    image, suffix = io.BytesIO(), suffix.lower()
    with _styled():
        drawn.savefig(image, format=suffix[1:], dpi=130, metadata=_UNDATED[suffix])
    return image.getvalue()


def label(text: str, most: int = 36) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= most else printable[: most - 1] + "…"


def dots(axes: "Axes", x: Floats, y: Floats, colour: str | list[str] = DATA, name: str | None = None) -> None:
    many = len(x) > _MANY_DOTS
    size, alpha = (5, 0.35) if many else (18, 0.85)
    axes.scatter(x, y, s=size, alpha=alpha, color=colour, linewidths=0, rasterized=many, label=name)


def crosses(axes: "Axes", x: Floats, y: Floats) -> None:
    """Marks the rows that --robust left out. One beyond the axes stands at their edge."""
    across, up = axes.get_xlim(), axes.get_ylim()
    at = np.nan_to_num(x).clip(*across), np.nan_to_num(y).clip(*up)
    axes.scatter(*at, marker="x", color="black", clip_on=False, zorder=3, label="left out by --robust")
    axes.set(xlim=across, ylim=up)


def name_ticks(set_ticks: Callable[..., object], labels: Sequence[str], **style: object) -> None:
    positions = range(0, len(labels), math.ceil(len(labels) / 16))
    set_ticks(positions, [label(labels[i], 20) for i in positions], **style)

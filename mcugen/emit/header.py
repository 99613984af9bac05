"""Putting a header together."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcugen.emit import (
    calibration,
    comments,
    floating,
    loops_fixed,
    loops_float,
    trained,
    trimmed_table,
)
from mcugen.emit.code import FunctionBody
from mcugen.emit.fixed import FixedCode
from mcugen.emit.interface import interface
from mcugen.emit.primitives import Primitives
from mcugen.emit.replacing import check_replacement
from mcugen.emit.split import cut
from mcugen.errors import McugenError
from mcugen.ir.graph import Apply
from mcugen.ir.integers import cover, local_type
from mcugen.spec import contract as contracts
from mcugen.spec import split
from mcugen.spec.contract import Contract
from mcugen.spec.design import Design, FixedDesign, FloatDesign
from mcugen.support import files
from mcugen.support.templating import render
from mcugen.version import VERSION

_CODE_BYTES = 1500  # beside the tables of a model that is large enough to be in doubt
_FRAME_BYTES = 64
_LONGEST_ARRAY = 32_767  # bytes, on an AVR
_NEAR_FLASH = 60_000  # an AVR's lpm reaches 64 KB, some of which the vectors take


@dataclass(frozen=True, repr=False)
class Header:
    design: Design
    example: str
    text: str
    source: str | None = None  # the .c, with --split
    changes: list[str] = field(default_factory=list)  # from the header that it replaced

    @property
    def name(self) -> str:
        return self.design.options.name

    @property
    def contract(self) -> Contract:
        return self.design.contract

    def __repr__(self) -> str:
        bounds = ", ".join(f"{bound:g}" for bound in self.design.bounds)
        promise = f"{'margin' if self.contract.classes else 'bound'} {bounds}"
        return f"<Header {self.name}: {contracts.kind_of(self.contract)}, {promise}; the C is in .text>"

    def save(self, path: files.PathLike, new_interface: bool = False) -> None:
        self.changes[:] = check_replacement(Path(path), self.contract, new_interface)
        files.write_all(self.contents(Path(path)))

    def contents(self, path: Path) -> dict[Path, str | bytes]:
        """What to write for a header at this path."""
        if self.source is None:
            return {path: self.text}
        if path.suffix.lower() == ".c":
            raise McugenError(
                f"With --split, name the header, {path.with_suffix('.h')}. Its .c goes beside it."
            )
        return {path: self.text, split.source_path(path): split.including(self.source, path.name)}

    @property
    def whole(self) -> str:
        """As `split.read` gives it from disk."""
        return self.text + (self.source or "")

    def summary(self) -> dict[str, Any]:
        """What `export --json` prints."""
        return contracts.summary(self.contract) | {"changes": self.changes}


def emit(design: Design) -> Header:
    options = design.options
    c = Primitives(options.name, [chip.target for chip in options.chips], options.portable, design.input_type)
    template, own = _fixed(design, c) if isinstance(design, FixedDesign) else _floating(design, c)
    context = interface(design)
    stream = context["s"]
    _require_room(design, own["body"], stream["size"] if stream else 0)
    example = render("stream/example.c.j2" if stream else "example.c.j2", **context).rstrip()
    context |= {
        "version": VERSION,
        "opening": comments.opening(design),
        "example": example,
        "options_line": comments.options_line(options),
        "too_far": own["body"].table_bytes > _NEAR_FLASH,
        "cal": design.calibration and calibration.context(design, design.calibration, c),
        "window_tuned": c.window(stream["sums"]) if stream and stream["stream"].window > 1 else [],
        "trained": trained.tables(design.model),
    }
    tables = [*own["body"].tables, *(context["cal"]["tables"] if design.calibration else ())]
    context["test"] = None
    if options.self_test:
        from mcugen.emit import self_test  # which loads the verifier and NumPy's generators

        context["test"] = self_test.context(design, own["body"], tables, c)
    code = render(template, **context, **own, **c.context())
    if options.split:
        return Header(design, example, *cut(code, design.contract))
    return Header(design, example, contracts.sealed(code, design.contract))


def _fixed(design: FixedDesign, c: Primitives) -> tuple[str, dict[str, Any]]:
    program, real = design.program, design.real
    with c.collecting() as tables:
        if program.trimmed_table:
            body = trimmed_table.predict_body(design, c)
        else:
            body = loops_fixed.looped(design, c) if program.looped else FixedCode(design, c).unrolled()
    body.tables = tables
    scores = cover([0, *(end for place in program.outputs for end in design.proof.ranges[place])])
    return "fixed.h.j2", {
        "body": body,
        "real": real and _float_body(real, c, "float_"),
        "needs_math": _exponentiates(design) or bool(real and _calls_library(real)),
        "score_type": local_type(scores),
        "score_unit": program.nodes[program.outputs[0]].format.scale,
    }


def _floating(design: FloatDesign, c: Primitives) -> tuple[str, dict[str, Any]]:
    return "float.h.j2", {
        "body": _float_body(design, c),
        "needs_math": _exponentiates(design) or _calls_library(design),
        "guarded": [design.inputs[index] for index in floating.unguarded(design.program, len(design.inputs))],
    }


def _float_body(design: FloatDesign, c: Primitives, prefix: str = "") -> FunctionBody:
    with c.collecting(prefix) as tables:
        body = loops_float.looped(design, c) if design.program.looped else floating.unrolled(design, c)
    body.tables = tables
    return body


def _exponentiates(design: Design) -> bool:
    return design.options.probability and not design.votes


def _calls_library(design: FloatDesign) -> bool:
    return any(isinstance(node, Apply) for node in design.program.nodes)


def _require_room(design: Design, body: FunctionBody, state: int) -> None:
    """Refuse what cannot fit a named part. Code is not known until it is compiled, so it is estimated."""
    longest = max((table.bytes for table in body.tables), default=0)
    for part in design.options.parts:
        reach = _NEAR_FLASH if part.core == "atmega2560" else None
        arrays = sum(each.size for each in design.inputs) + body.stack + state
        for kind, known, estimate, size in (
            ("flash", body.table_bytes, _CODE_BYTES, part.flash),
            ("flash that tables can be read from", body.table_bytes, _CODE_BYTES, reach),
            ("flash for one table", longest, 0, reach and _LONGEST_ARRAY),
            (f"RAM for its inputs{', state' * bool(state)} and stack", arrays, _FRAME_BYTES, part.ram),
        ):
            if size and (needed := known + min(estimate, size // 8)) > size:
                raise McugenError(
                    f"The model does not fit the {part.name}: it needs about {needed:,} bytes of {kind}, "
                    f"and the chip has {size:,}. Use {'--fixed, ' * isinstance(design, FloatDesign)}"
                    "fewer inputs, terms or trees, or a larger chip."
                )

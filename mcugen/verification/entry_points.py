"""A header's functions behind one signature: a record in, and a record out.

templates/verify/entry_points.j2 declares the same records in C, and makes each call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcugen.ir.integers import FLOAT, INT16, INT32, UINT8, CType
from mcugen.model import Layers, Model
from mcugen.spec.contract import Contract, FixedContract
from mcugen.spec.fields import IntegerField
from mcugen.support.arrays import Flags
from mcugen.support.templating import render

_STREAM_CALLS = 2000  # on a chip

Arguments = NDArray[Any]  # a row per call: integers for a fixed header's fields, otherwise floats


@dataclass(frozen=True)
class Answers:
    y: Arguments
    ok: Flags  # what the function returns, where that is a bool

    def __getitem__(self, rows: slice) -> "Answers":
        return Answers(self.y[rows], self.ok[rows])


@dataclass(frozen=True)
class Array:
    type: CType
    count: int

    def dtype(self, aligned: bool) -> np.dtype[Any]:
        return np.dtype((_scalar(self.type), (self.count,)))


@dataclass(frozen=True)
class Struct:
    """The header's own input_t or output_t."""

    fields: Sequence[IntegerField]

    def dtype(self, aligned: bool) -> np.dtype[Any]:
        return np.dtype([(field.member, _scalar(field.type)) for field in self.fields], align=aligned)


NO_INPUT = Array(UINT8, 1)


def _scalar(c_type: CType) -> str:
    return "float32" if c_type == FLOAT else c_type.word


@dataclass(frozen=True)
class EntryPoint:
    """`aligned` is false on a chip whose structs have no padding."""

    name: str
    x: Array | Struct
    y: Array | Struct
    on_chips: bool = True  # false for constants, which no code computes
    most_on_chips: int | None = None  # rows, where each is slow
    holds_floats: bool = False  # among words of another type
    tables: tuple[str, ...] = ()  # the header's, for the entry point that digests them

    def result(self, aligned: bool) -> np.dtype[Any]:
        return np.dtype([("y", self.y.dtype(aligned)), ("ok", "u1")], align=aligned)

    def pack(self, rows: Arguments, aligned: bool) -> bytes:
        dtype = self.x.dtype(aligned)
        if dtype.names is None:
            return rows.astype(dtype.base).tobytes()
        records = np.zeros(len(rows), dtype)
        for name, column in zip(dtype.names, rows.T, strict=True):
            records[name] = column
        return records.tobytes()

    def unpack(self, data: bytes, aligned: bool) -> Answers:
        records = np.frombuffer(data, self.result(aligned))
        y = records["y"]
        columns = np.column_stack([y[name] for name in y.dtype.names]) if y.dtype.names else y
        return Answers(
            columns.astype(np.float64 if columns.dtype.kind == "f" else np.int64), records["ok"] != 0
        )

    @property
    def integers_only(self) -> bool:
        """Whether it must give the same bits everywhere."""
        floats = any(isinstance(side, Array) and side.type == FLOAT for side in (self.x, self.y))
        return not (floats or self.holds_floats)


def entry_points(contract: Contract, model: Model) -> list[EntryPoint]:
    """Those that a header has, with predict first."""
    inputs, outputs, nothing = len(contract.inputs), len(contract.outputs), NO_INPUT
    x: Array | Struct = Array(FLOAT, inputs)
    y: Array | Struct = Array(INT16 if contract.classes else FLOAT, outputs)
    if isinstance(contract, FixedContract):
        x, y = Struct(contract.inputs), Struct(contract.outputs)
    known = [
        EntryPoint("predict", x, y),
        EntryPoint("predict_unchecked", x, y),
        EntryPoint("predict_int32", Array(INT32, inputs), y),
        EntryPoint("predict_float", Array(FLOAT, inputs), Array(FLOAT, outputs)),
        EntryPoint("in_range", x, nothing),
        EntryPoint("first_out_of_range", x, Array(INT16, 1)),
        EntryPoint("probabilities", x, Array(FLOAT, len(contract.classes))),
        EntryPoint("self_test", nothing, nothing),
        EntryPoint("theta", nothing, Array(FLOAT, len(trained_numbers(model))), on_chips=False),
        EntryPoint("labels", nothing, Array(UINT8, len(label_bytes(model))), on_chips=False),
    ]
    if stream := model.stream:  # streams.py has their records
        call, most = (
            Array(INT32, 1 + len(contract.samples)),
            max(_STREAM_CALLS, 3 * (stream.length + stream.hop)),
        )
        answer, floats = Array(INT32, 1 + 2 * outputs), not isinstance(contract, FixedContract)
        known += [
            EntryPoint("update", call, Array(INT32, 1 + inputs), most_on_chips=most),
            EntryPoint("push", call, answer, most_on_chips=most, holds_floats=floats),
            EntryPoint("learn", call, answer, most_on_chips=2 * most, holds_floats=floats),
        ]
    return [each for each in known if each.name in (*contract.functions, *contract.constants)]


def trained_numbers(model: Model) -> list[float]:
    """Theta, mean and std, as the entry point "theta" copies them out."""
    return [number for rows in _trained_tables(model).values() for row in rows for number in row]


def label_bytes(model: Model) -> bytes:
    """The labels as C strings, one after another."""
    labels = model.classes.labels if model.classes else ()
    return b"".join(label.encode().partition(b"\0")[0] + b"\0" for label in labels)


def _trained_tables(model: Model) -> dict[str, Sequence[Sequence[float]]]:
    return model.body.named_tables() if isinstance(model.body, Layers) else {}


def wrappers(
    contract: Contract,
    model: Model,
    entries: Sequence[EntryPoint],
    aligned: bool | None,
    include: str = "subject.h",
) -> str:
    """C that includes the header, and defines each entry point's two records and a macro that calls it.

    The testbench takes this to any compiler, so it is plain C99 and C++11 in either byte order. `aligned` is
    None there, since the records' padding is not known.
    """
    return render(
        "verify/entry_points.j2",
        name=contract.name,
        fixed=isinstance(contract, FixedContract),
        contract=contract,
        entries=entries,
        aligned=aligned,
        include=include,
        input_t="features" if contract.samples else "input",
        tables=_trained_tables(model),
    )

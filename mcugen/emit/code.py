"""The few kinds of statement and table that headers are made of. templates/code.j2 lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mcugen.ir.graph import Stored
from mcugen.ir.integers import CType, local_type
from mcugen.ir.operations import Load
from mcugen.ir.program import Program
from mcugen.targets.value import Value


@dataclass(frozen=True)
class Let:
    type: CType | str  # text where it has a qualifier or is a pointer
    name: str
    value: str
    note: str = ""
    kind: str = "let"


@dataclass(frozen=True)
class Set:
    target: str
    value: str
    operator: str = "="
    note: str = ""
    kind: str = "set"


@dataclass(frozen=True)
class Scope:
    """An `if` with `otherwise` as its else, a `for`, or a bare scope. `head` is the part in brackets."""

    kind: str
    head: str
    body: Sequence["Statement"]
    otherwise: Sequence["Statement"] = ()
    note: str = ""


Statement = Let | Set | Scope


def repeat(index: str, count: int, body: Sequence[Statement], note: str = "") -> Scope:
    return Scope(
        "for", f"{local_type((0, count))} {index} = 0; {index} < {count}u; {index}++", body, note=note
    )


def let(body: list[Statement], name: str, value: Value, note: str = "") -> Value:
    """Give a value a name."""
    body.append(Let(f"const {value.type}", name, value.to(value.type), note))
    return Value(name, value.range, value.type)


def stored_name(program: Program, node_id: int) -> str:
    """The member of a cal that holds a coefficient."""
    return f"k{sum(isinstance(node, Stored | Load) for node in program.nodes[:node_id])}"


def limit(name: str, low: str | None, high: str | None) -> list[Statement]:
    ends = ((low, "<"), (high, ">"))
    return [
        Scope("if", f"{name} {beyond} {end}", [Set(name, end)]) for end, beyond in ends if end is not None
    ]


@dataclass(frozen=True)
class Constants:
    """A table in flash."""

    name: str
    type: CType
    literals: Sequence[str]
    note: str
    aligned: bool = False  # to a 32-bit word
    # Of a table of structs: one for each member that is the same on every chip.
    columns: list["Constants"] = field(default_factory=list, compare=False)
    member: str = ""  # of such a column, which has its table's name

    @property
    def bytes(self) -> int:
        return len(self.literals) * self.type.size


@dataclass(frozen=True)
class CFunction:
    note: str
    returns: CType | None
    name: str
    parameters: str
    body: Sequence[Statement]
    result: str = ""


@dataclass
class FunctionBody:
    """What computes the outputs, and what it needs above it."""

    statements: list[Statement] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)  # for each output of the graph; a float has no range
    stores: dict[int, str] = field(default_factory=dict)  # by output: a call that writes it, in place of that
    functions: list[CFunction] = field(default_factory=list)
    tables: list[Constants] = field(default_factory=list)
    chooses: bool = False  # whether the one result is a classifier's class, in place of its scores
    stack: int = 0  # bytes in arrays

    @property
    def table_bytes(self) -> int:
        return sum(table.bytes for table in self.tables)

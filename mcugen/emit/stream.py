"""The streaming stage as C: its state, and each feature as an expression of it. See templates/stream/.

Samples are held as their distance from the bottom of their range, so every sum is unsigned. Each type comes
from the most that its variable can reach, which is why no stream overflows one.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from mcugen import limits
from mcugen.ir.integers import INT32, UINT8, UINT16, UINT32, UINT64, CType, stored_type
from mcugen.model.anomaly import FRACTION_BITS, FURTHEST
from mcugen.model.stream import EMA_SCALE, Feature, Stream
from mcugen.spec.design import Design, FixedDesign
from mcugen.spec.fields import Field, IntegerField
from mcugen.support import ctext
from mcugen.targets.primitives import WindowSums

_WORD = 4  # bytes


@dataclass(frozen=True)
class Member:
    type: CType
    name: str
    note: str
    count: int = 1

    @property
    def size(self) -> int:
        return self.type.size * self.count


class Result(NamedTuple):
    """A feature's count, as an expression of the state."""

    field: Field
    code: str
    type: CType  # of the member that takes it


@dataclass(frozen=True)
class Channel:
    field: IntegerField
    features: dict[int, Feature]  # by their places among all

    @property
    def low(self) -> int:
        return self.field.counts[0]

    @property
    def span(self) -> int:
        return self.field.counts[1] - self.low

    def sizes(self, *functions: str) -> list[int]:
        return sorted({each.size for each in self.features.values() if each.function in functions})

    @property
    def ring(self) -> int:
        """For history: the samples that it must keep. An ema needs none."""
        return max([0, *(size + 1 for size in self.sizes("sample", "lag", "diff")), *self.sizes("mean")])

    @property
    def history(self) -> list[Member]:
        word, ring = self.field.word, self.ring
        members = [Member(_unsigned(self.span), f"last_{word}", "the newest samples", ring)] * bool(ring)
        members += [Member(stored_type((0, ring)), f"at_{word}", "the place of the newest")] * (ring > 1)
        members += [
            Member(_unsigned(n * self.span), f"sum{n}_{word}", f"of the last {n} samples")
            for n in self.sizes("mean")
        ]
        return members + [
            Member(
                _unsigned(n * (EMA_SCALE * self.span + 1)),
                f"ema{n}_{word}",
                f"the average, times {n * EMA_SCALE}",
            )
            for n in self.sizes("ema")
        ]

    @property
    def types(self) -> dict[str, CType]:
        return {member.name: member.type for member in self.history}


def context(design: Design) -> dict[str, Any] | None:
    """What templates/stream/ needs. None for a model without a stream."""
    if not (stream := design.model.stream):
        return None
    channels = [
        Channel(field, {k: each for k, each in enumerate(stream.features) if each.channel == j})
        for j, field in enumerate(design.contract.samples)
    ]
    # Where predict takes the features as they are, they go straight into its struct.
    direct = isinstance(design, FixedDesign) and not design.model.anomaly
    types = [field.type if direct and isinstance(field, IntegerField) else INT32 for field in design.inputs]
    own = _windows(design.options.name, stream, channels) if stream.window else _history(stream, channels)
    codes = own.pop("codes")
    learning = _learning(design, stream, channels) if design.model.anomaly else None
    size = own["size"] + (learning["size"] if learning else 0)
    limits.check(size, limits.STREAM_BYTES, "bytes in a stream's state, for this window, hop or history")
    return own | {
        "stream": stream,
        "channels": channels,
        "direct": direct,
        "results": [Result(field, codes[k], types[k]) for k, field in enumerate(design.inputs)],
        "in_real_units": [_in_real_units(stream.step(each)) for each in stream.features],
        "learning": learning,
        "size": size,
        "readings": [
            round(Fraction(each.mean) / c.field.step) for each, c in zip(stream.inputs, channels, strict=True)
        ],
    }


def _unsigned(most: int) -> CType:
    """At least 16 bits, since C computes in no fewer."""
    return stored_type((0, max(most, 0xFFFF)))


def _from_zero(total: str, most: int, origin: int, shift: int) -> str:
    """(total + origin) >> shift as an int32_t, for an unsigned total. No negative number is shifted."""
    whole, part = divmod(origin, 2**shift)
    if part:
        total = f"(({_unsigned(max(most + part, 2**16))}){total} + {part}UL)"
    code = f"(int32_t)({total} >> {shift})" if shift else f"(int32_t){total}"
    return f"{code} {'-' if whole < 0 else '+'} {abs(whole)}L" if whole else code


def _in_real_units(step: Fraction) -> str:
    """What turns a count into the nearest float to its value. Scaling by a power of two is exact."""
    twos = step.denominator & -step.denominator
    scale, odd = Fraction(step.numerator, twos), step.denominator // twos
    return f" * {ctext.single(scale)}" * (scale != 1) + f" / {odd}.0f" * (odd != 1)


def _history(stream: Stream, channels: Sequence[Channel]) -> dict[str, Any]:
    members = sorted((each for channel in channels for each in channel.history), key=lambda m: -m.type.size)
    return {
        "members": members,
        "codes": {k: _from_history(stream, c, each) for c in channels for k, each in c.features.items()},
        "size": _padded(members) + 2 * _WORD,
        "ema_scale": EMA_SCALE,
    }


def _from_history(stream: Stream, channel: Channel, feature: Feature) -> str:
    word, ring, size, divisor = channel.field.word, channel.ring, feature.size, stream.divisor(feature)

    def back(steps: int) -> str:
        if ring == 1:
            return f"state->last_{word}"
        at = f"state->at_{word}"
        place = f"{at} >= {steps}u ? {at} - {steps}u : {at} + {ring - steps}u" if steps else at
        return f"state->last_{word}[{place}]"

    if feature.function == "diff":
        return f"(int32_t){back(0)} - (int32_t){back(size)}"
    totals = {"mean": f"state->sum{size}_{word}", "ema": f"(state->ema{size}_{word} / {size}u)"}
    total = totals.get(feature.function) or back(size)
    return _from_zero(total, divisor * channel.span, divisor * channel.low, feature.shift)


def _windows(prefix: str, stream: Stream, channels: Sequence[Channel]) -> dict[str, Any]:
    """Each open window has its own sums. Where one window's samples take less RAM, those are kept."""
    n, span = stream.window, max(each.span for each in channels)
    sample, squares = _unsigned(span), n * span**2
    octaves = max((each.size for each in stream.features if each.function == "band"), default=0)
    members = _window_members(stream, sample, squares)
    halves = [
        Member(_unsigned(size * span), f"half{size}", f"the sum of the first {size} of a block of {2 * size}")
        for size in (2**k for k in range(1, octaves))
    ]
    bands = _padded([Member(UINT32, "detail", "", octaves), *halves])
    each_window = len(channels) * (_padded(members) + bands)
    opened, ring = -(-n // stream.hop), n * len(channels) * sample.size
    buffered = opened > 1 and ring + each_window // len(channels) < opened * each_window
    deviations = [stream.reach(each, (0, span))[1] for each in stream.features if each.function == "std"]
    return {
        "members": members,
        "has": {member.name for member in members},
        "sums": WindowSums(
            tuple((member.name, member.type) for member in members), n * span, sample == UINT16
        ),
        "sample": sample,
        "octaves": octaves,
        "halves": halves,
        "root_bits": max([1, *deviations]).bit_length(),
        "opened": opened,
        "buffered": buffered,
        "variance": UINT32 if n * squares < 2**32 else UINT64,
        "square": (UINT32 if max(deviations) < 2**16 else UINT64) if deviations else None,
        "codes": {
            k: _from_window(prefix, stream, c, each) for c in channels for k, each in c.features.items()
        },
        "size": (ring if buffered else opened * each_window) + 2 * _WORD,
    }


def _window_members(stream: Stream, sample: CType, squares: int) -> list[Member]:
    """Those that the stream's statistics need. `squares` is the most that the squares can sum to."""
    functions = {each.function for each in stream.features}
    has_carries = sample == UINT16 and squares >> 32
    wanted = [
        (Member(UINT32 if sample == UINT16 else UINT64, "squares", "the sum of the squares"), {"std"}),
        (Member(UINT32, "sum", "of the samples"), {"mean", "std"}),
        (Member(UINT32, "path", "the sum of the sizes of the steps between them"), {"absdiff"}),
        (Member(sample, "last", "the newest"), {"absdiff", "turns", "band"}),
        (Member(sample, "least", "the minimum"), {"min"}),
        (Member(sample, "most", "the maximum"), {"max"}),
        (Member(UINT16, "turns", "changes of direction"), {"turns"}),
        (
            Member(stored_type((0, squares >> 32)), "carries", "out of squares"),
            {"std"} if has_carries else set(),
        ),
        (Member(UINT8, "way", "of the last step: 1 up, 2 down, or 0 before the first"), {"turns"}),
    ]
    return [member for member, users in wanted if users & functions]


def _from_window(prefix: str, stream: Stream, channel: Channel, feature: Feature) -> str:
    function = feature.function
    if function == "std":
        return f"(int32_t){prefix}_deviation(sums, {feature.shift}u)"
    totals = {"mean": "sum", "min": "least", "max": "most", "absdiff": "path", "turns": "turns"}
    total = f"sums->{totals[function]}" if function in totals else f"bands->detail[{feature.size - 1}]"
    if feature.most:
        return f"(int32_t){prefix}_at_most({total} >> {feature.shift}, {feature.most}UL)"
    origin = stream.divisor(feature) * channel.low if function in ("mean", "min", "max") else 0
    return _from_zero(total, stream.window * channel.span, origin, feature.shift)


def _padded(members: Sequence[Member]) -> int:
    """The bytes of a struct on a 32-bit chip. Its members stand widest first."""
    widest = max(each.type.size for each in members)
    return -(-sum(each.size for each in members) // widest) * widest


def _learning(design: Design, stream: Stream, channels: Sequence[Channel]) -> dict[str, Any]:
    assert design.model.anomaly
    anomaly, count = design.model.anomaly, len(stream.features)
    reaches = [stream.reach(each, channels[each.channel].field.counts) for each in stream.features]
    total = UINT32 if max(high - low for low, high in reaches) < 2**16 else UINT64
    digest = hashlib.sha256(f"normal {design.model.fingerprint}".encode()).digest()
    return {
        "total": total,
        "lows": [low for low, _ in reaches],
        "states": list(
            zip(anomaly.centre_counts(stream).tolist(), anomaly.spread_bits(stream).tolist(), strict=True)
        ),
        "fraction_bits": FRACTION_BITS,
        "furthest": FURTHEST,
        "most_offset": 2 * limits.STREAM_COUNT,
        # As every record's layout, it is odd and has its top bit clear.
        "layout": int.from_bytes(digest[:_WORD], "little") & 0x7FFFFFFF | 1,
        "record_bytes": _WORD * (count + 4),
        "size": count * (_WORD + total.size) + _WORD,
    }

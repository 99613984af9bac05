"""The fields of a stream's samples, and the ranges of the features that follow from them.

A feature's range is all that it can reach from samples in range. So only a sample is ever clamped, and the
bound holds for every stream. An anomaly model's features keep the model's own ranges, and may leave them.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.ir.graph import Span
from mcugen.ir.program import Encoding
from mcugen.model import Model
from mcugen.model.stream import Range, Stream
from mcugen.spec import ranges, steps
from mcugen.spec.fields import IntegerField, integer_fields
from mcugen.spec.options import ExportOptions, InputRequest, input_requests

_WIDENINGS = (Fraction(1, 4), Fraction(1, 16), Fraction(1, 64), Fraction(0))  # of the data's span, each side
_FLOAT_COUNTS = 2**24


def sample_fields(model: Model, options: ExportOptions) -> tuple[IntegerField, ...]:
    """None for a model without a stream."""
    if not (stream := model.stream):
        return ()
    encoded = []
    for j, (low, high) in enumerate(_sample_ranges(model, stream, options)):
        step = stream.sample_step(j)
        span = low * step, high * step
        c_type = steps.field_type(span, step)
        assert c_type is not None, "the stream holds it"
        encoded.append((span, Encoding(c_type, step)))
    return integer_fields(options.name, "input", stream.input_names, encoded)


def predict_requests(model: Model, options: ExportOptions) -> list[InputRequest]:
    """The ranges and steps that are asked of predict's inputs. With a stream, --input is for the samples."""
    if not (stream := model.stream):
        return input_requests(options.input, model.input_names)
    if options.trim or options.trim_limits:
        raise McugenError("A header with history or windows has no trim. Leave out --trim.")
    samples = _sample_ranges(model, stream, options)
    if not options.fixed:
        _require_exact_floats(stream, samples)
    pairs = zip(_feature_spans(model, stream, samples), stream.features, strict=True)
    return [InputRequest(*span, stream.step(feature)) for span, feature in pairs]


def _feature_spans(model: Model, stream: Stream, samples: Sequence[Range]) -> Iterator[Span]:
    for column, feature in zip(model.inputs, stream.features, strict=True):
        step = stream.step(feature)
        low, high = stream.reach(feature, samples[feature.channel])
        if model.anomaly:
            most = 2 * limits.STREAM_COUNT * step
            yield ranges.snapped((max(Fraction(column.min), -most), min(Fraction(column.max), most)), step)
        else:
            yield low * step, max(high, low + 1) * step


def _sample_ranges(model: Model, stream: Stream, options: ExportOptions) -> list[Range]:
    """The widest of the defaults that the stream holds, and in which every formula is defined."""
    requests = input_requests(options.input, stream.input_names)
    for j, request in enumerate(requests):
        if request.step not in (None, stream.sample_step(j)):
            raise McugenError(
                f"The model was trained on {stream.input_names[j]} in steps of "
                f"{float(stream.sample_step(j)):g}, and its features are exact in those. "
                "Give --input a range and no step."
            )
    *wider, last = (
        [
            _in_counts(stream, j, request, span)
            for j, (request, span) in enumerate(zip(requests, spans, strict=True))
        ]
        for spans in _default_spans(model, stream)
    )
    for samples in wider:
        try:
            return _required(model, stream, samples)
        except McugenError:
            continue
    return _required(model, stream, last)


def _default_spans(model: Model, stream: Stream) -> Iterator[list[Span]]:
    data = [(Fraction(repr(each.min)), Fraction(repr(each.max))) for each in stream.inputs]
    if model.anomaly:  # a fault is violent, and a sensor that is mounted again may lie another way up
        largest = max(max(-low, high) / stream.sample_step(j) for j, (low, high) in enumerate(data))
        yield [
            (-2 * largest * step, 2 * largest * step) for step in map(stream.sample_step, range(len(data)))
        ]
    for share in _WIDENINGS[-1:] if model.is_reference else _WIDENINGS:
        yield [
            ranges.field_span(
                column,
                InputRequest(),
                (low - share * (high - low or 4), high + share * (high - low or 4)),
                stream.sample_step(j),
            )
            for j, (column, (low, high)) in enumerate(zip(stream.inputs, data, strict=True))
        ]


def _in_counts(stream: Stream, channel: int, request: InputRequest, default: Span) -> Range:
    low = default[0] if request.low is None else request.low
    high = default[1] if request.high is None else request.high
    step = stream.sample_step(channel)
    return math.floor(low / step), math.ceil(high / step)


def _required(model: Model, stream: Stream, samples: list[Range]) -> list[Range]:
    for j, (name, (low, high)) in enumerate(zip(stream.input_names, samples, strict=True)):
        step = float(stream.sample_step(j))
        said = f"The range of {name}, {low * step:.10g} to {high * step:.10g},"
        if low >= high:
            raise McugenError(f"{said} is empty.")
        if not stream.holds(j, (low, high)):
            raise McugenError(
                f"{said} is more than a stream holds: samples and features are within "
                f"±{limits.STREAM_COUNT:,} steps, and a span times the window is at most 2^31. "
                "Narrow it with --input."
            )
    ranges.require_defined(model, list(_feature_spans(model, stream, samples)))
    return samples


def _require_exact_floats(stream: Stream, samples: Sequence[Range]) -> None:
    """A float header's bound allows each input one rounding, which the division by its step takes."""
    for name, feature in zip(stream.names, stream.features, strict=True):
        denominator = stream.step(feature).denominator
        odd = denominator // (denominator & -denominator)
        if max(odd, *map(abs, stream.reach(feature, samples[feature.channel]))) > _FLOAT_COUNTS:
            raise McugenError(f"A float header cannot hold {name} exactly: it has over 24 bits. Use --fixed.")

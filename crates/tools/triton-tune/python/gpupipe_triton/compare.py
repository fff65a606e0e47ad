"""Decides whether two configurations computed the same, within what rounding in another order can explain."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

# The relative error that rounding explains, for the floating-point types by their size in bytes.
PRECISION_BY_SIZE = {8: 1e-11, 4: 5e-5, 2: 1e-3, 1: 0.125}
BFLOAT16_PRECISION = 8e-3
# By default `tl.dot` rounds float32 to the ten bits of tf32.
DOT_PRECISION = 1e-3
# One element may be off by this many times as much as the elements are on the whole.
SINGLE_ELEMENT = 16
# Larger outputs are compared piece by piece, to bound the memory that this takes.
PIECE = 1 << 24
# A value this far above the median is a marker, such as a mask's -1e30, and says nothing of the others' size.
MARKER = 1e4
# An update that is missing counts from this share of the typical one. Updates of one last digit can be lost to rounding,
# so those count only where one side has this share more of them.
MISSING_UPDATE, MISSING_SHARE = 0.1, 0.02
BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def precision_of(dtype: torch.dtype) -> float:
    return (
        BFLOAT16_PRECISION
        if dtype == torch.bfloat16
        else PRECISION_BY_SIZE[dtype.itemsize]
    )


def working_precision(dtypes: Iterable[torch.dtype], has_dot: bool) -> float:
    """A kernel may round its intermediate values to the coarsest of its arguments' types, though to no 8-bit one."""
    floats = [dtype for dtype in dtypes if dtype.is_floating_point]
    precisions = [min(precision_of(dtype), BFLOAT16_PRECISION) for dtype in floats]
    if has_dot and torch.float32 in floats:
        precisions.append(DOT_PRECISION)
    return max(precisions, default=0.0)


def typical_size(values: torch.Tensor) -> float:
    """The root mean square of the values, without zeros and markers."""
    sizes = values[values.isfinite() & (values != 0)].abs()
    if sizes.numel() == 0:
        return 0.0
    sizes = sizes[:: max(1, sizes.numel() >> 16) | 1]
    median = sizes.median()
    return float(
        (sizes[sizes <= MARKER * median] / median).square().mean().sqrt() * median
    )


@dataclass(frozen=True)
class Tolerance:
    # The precision of the kernel's intermediate values.
    working: float
    # A difference up to this is no error, whatever the size of the values.
    absolute: float
    # Whether one side must change the values that the other changes, however little that is.
    needs_updates: bool = True


def bits_of(data: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Bytes as an integer for each value of `dtype`, or for each part of a complex one."""
    return data.view(
        BITS[dtype.to_real().itemsize if dtype.is_complex else dtype.itemsize]
    )


def is_same(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Whether these bytes are equal. That is several times as quick to see in words."""
    if all(len(data) % 8 == data.storage_offset() % 8 == 0 for data in (a, b)):
        a, b = a.view(torch.int64), b.view(torch.int64)
    return bool(torch.equal(a, b))


def difference(
    got: torch.Tensor,
    want: torch.Tensor,
    before: torch.Tensor,
    dtype: torch.dtype,
    tolerance: Tolerance,
) -> str | None:
    """How the bytes `got` differ from `want` as values of `dtype`. Both were `before` until the kernel ran."""
    if is_same(got, want):
        return None
    dtype = dtype.to_real() if dtype.is_complex else dtype
    pieces = [bits_of(data, dtype).split(PIECE) for data in (got, want, before)]
    for ours, theirs, old in zip(*pieces, strict=True):
        if not dtype.is_floating_point:
            if count := int((ours != theirs).sum()):
                return f"{count} of {ours.numel()} integers differ"
            continue
        # What neither wrote is left over from `torch.empty`, and may be anything.
        written = (ours != old) | (theirs != old)
        a, b, start = (
            data[written].view(dtype).double() for data in (ours, theirs, old)
        )
        a = torch.where((a - b).abs() <= tolerance.absolute, b, a)
        cause = float_difference(a, b, max(tolerance.working, precision_of(dtype)))
        if cause is None and tolerance.needs_updates:
            cause = missing_updates(a, b, start, torch.finfo(dtype).eps)
        if cause:
            return cause
    return None


def float_difference(
    got: torch.Tensor, want: torch.Tensor, precision: float
) -> str | None:
    are_equal = (got == want) | (got.isnan() & want.isnan())
    if bool(are_equal.all()):
        return None
    # A sum that cancels is off by the size of its terms, so small values are measured against the typical one.
    errors = (got - want).abs() / (want.abs() + typical_size(want))
    errors = errors.nan_to_num(nan=1.0, posinf=1.0).masked_fill(are_equal, 0.0)
    is_each_close = errors.max() <= min(SINGLE_ELEMENT * precision, 0.3)
    if is_each_close and errors.square().mean().sqrt() <= precision:
        return None
    worst, count = int(errors.argmax()), int((errors > precision).sum())
    return f"{count} of {got.numel()} values differ, such as {float(got[worst]):.6g} and {float(want[worst]):.6g}"


def missing_updates(
    a: torch.Tensor, b: torch.Tensor, start: torch.Tensor, epsilon: float
) -> str | None:
    """Finds values that only one side has changed. An optimiser's step can be far smaller than any tolerance."""
    only_a, only_b = (a != start) & (b == start), (a == start) & (b != start)
    lonely = only_a | only_b
    if not bool(lonely.any()):
        return None
    update = torch.where(only_a, a, b) - start
    is_clear = update.abs() > (2 * epsilon * start.abs()).clamp(
        min=MISSING_UPDATE * typical_size(update)
    )
    excess = abs(int(only_a.sum()) - int(only_b.sum()))
    if bool((lonely & is_clear).any()) or excess > 8 + MISSING_SHARE * a.numel():
        return f"{int(lonely.sum())} of {a.numel()} values are changed by only one of the two"
    return None

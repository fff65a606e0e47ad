"""A copy of a saved storage on which a configuration can be tried."""

import torch

from . import compare, freeze
from .storages import ALIGNMENT, Storage

# The bytes on either side of a copy, in which a write out of bounds shows.
GUARD = 1 << 20
# The guards hold NaN and a small number in turns, since adding to NaN can leave its bits as they are.
GUARD_PATTERNS = (-15, 0x3C30)
# Floats that may be a stale result are scaled by this, which keeps them plausible as inputs.
SPOILING_FACTOR = 0.75


class Copy:
    """A storage between two guards."""

    def __init__(self, storage: Storage, device: str, number: int) -> None:
        size = 2 * GUARD + storage.size + ALIGNMENT
        is_pinned = storage.is_on_host and device != "cpu"
        whole = torch.empty(
            size,
            dtype=torch.uint8,
            device="cpu" if is_pinned else device,
            pin_memory=is_pinned,
        )
        start = GUARD + storage.padding_in(whole)
        self.data = whole[start : start + storage.size]
        self.data.copy_(storage.bytes())
        self.before = self.data.clone()
        self.guards = whole.as_strided(
            (2, GUARD), (GUARD + storage.size, 1), start - GUARD
        )
        # Copies have different guards, so that one which is copied into another's shows.
        words = whole.new_empty((len(GUARD_PATTERNS), 2, GUARD // 2), dtype=torch.int16)
        for turn, pattern in enumerate(GUARD_PATTERNS):
            words[turn] = pattern + number % 14
        self.patterns = list(words.view(torch.uint8))
        self.views: list[freeze.View] = []
        self.name = "an argument"

    def restore(self) -> None:
        self.data.copy_(self.before)

    def regions(self) -> list[tuple[slice, torch.dtype]]:
        """The stretches of bytes to compare, and their types."""
        if len({view.dtype for view in self.views}) == 1:
            dtype = self.views[0].dtype
            return [
                (slice(0, len(self.data) // dtype.itemsize * dtype.itemsize), dtype)
            ]
        regions = []
        for view in self.views:
            last = sum(
                (extent - 1) * stride
                for extent, stride in zip(view.shape, view.strides, strict=True)
            )
            size = view.dtype.itemsize
            regions.append(
                (slice(view.offset * size, (view.offset + last + 1) * size), view.dtype)
            )
        return regions

    def spoilt(self, may_spoil_integers: bool) -> torch.Tensor | None:
        """Other content than `before`, if there is any that a kernel can safely take for its input."""
        (part, dtype), *others = self.regions()
        if (
            others
            or dtype.is_complex
            or not (dtype.is_floating_point or may_spoil_integers)
        ):
            return None
        spoilt = self.before.clone()
        for piece in spoilt[part].view(dtype).split(compare.PIECE):
            # Zero is the safest value for an integer, which may be an index.
            piece.copy_(
                piece.double() * (SPOILING_FACTOR if dtype.is_floating_point else 0)
            )
        return spoilt

    def difference(
        self, got: torch.Tensor, want: torch.Tensor, tolerance: compare.Tolerance
    ) -> str | None:
        for part, dtype in self.regions():
            if cause := compare.difference(
                got[part], want[part], self.before[part], dtype, tolerance
            ):
                return f"{self.name}: {cause}"
        return None

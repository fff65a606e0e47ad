"""Launches the configurations of one saved launch on copies of its tensors, checks each launch and times it."""

import statistics
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from . import compare, freeze
from .launching import launch_and_wait
from .pins import all_sources, is_interpreted
from .storages import ALIGNMENT, Storage

# The bytes on either side of a copy, in which a write out of bounds shows.
GUARD = 1 << 20
# The guards hold NaN and a small number in turns, since adding to NaN can leave its bits as they are.
GUARD_PATTERNS = (-15, 0x3C30)
# Floats that may be a stale result are scaled by this, which keeps them plausible as inputs.
SPOILING_FACTOR = 0.75
# This many configurations look for stale outputs, since the first may be one that leaves an output alone.
PROBES = 2
# Writing this much empties the GPU's last cache.
FLUSH_BYTES = 256 << 20
# The GPU waits for Python to queue a launch, so that no gap is timed. The wait grows from the least to the most cycles.
LEAST_HOLD, MOST_HOLD = 200_000, 3_200_000
# Timing ends after this many samples if the fastest of them takes this many times the time to beat.
EARLY_STOPS = ((1, 1.5), (3, 1.1))
# The outputs of this many configurations are kept. Others are computed again when they are needed.
MOST_KEPT = 2

# The content of each storage that a launch changed.
Outputs = dict[Storage, torch.Tensor]


class Wrong(Exception):
    """A configuration is wrong whatever the others compute."""


class OutOfBounds(Wrong):
    """It may have damaged anything in this process."""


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
        start = GUARD + (storage.misalignment - whole.data_ptr()) % ALIGNMENT
        self.data = whole[start : start + storage.size]
        self.data.copy_(storage.bytes())
        self.before = self.data.clone()
        self.guards = [
            whole[start - GUARD : start],
            whole[start + storage.size :][:GUARD],
        ]
        # Copies have different guards, so that one which is copied into another's shows.
        words = [
            torch.full((GUARD // 2,), pattern + number % 14, dtype=torch.int16)
            for pattern in GUARD_PATTERNS
        ]
        self.patterns = [
            pattern.view(torch.uint8).to(whole.device) for pattern in words
        ]
        self.views: list[freeze.View] = []
        self.name = "an argument"

    def has_integers(self) -> bool:
        return not all(view.dtype.is_floating_point for view in self.views)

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
        spoilt = self.before.clone()
        if (
            others
            or dtype.is_complex
            or not (dtype.is_floating_point or may_spoil_integers)
        ):
            return None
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


def is_outclassed(times: list[float], best_ms: float | None) -> bool:
    return best_ms is not None and any(
        len(times) >= count and min(times) > factor * best_ms
        for count, factor in EARLY_STOPS
    )


class Bench:
    def __init__(
        self, folder: Path, absolute: float, give_up: Callable[[], None]
    ) -> None:
        # `give_up` is called after a launch has run for `limit` seconds, which the worker sets.
        self.limit, self.give_up = 0.0, give_up
        self.device = "cpu" if is_interpreted() else "cuda"
        self.copies: dict[Storage, Copy] = {}
        self.launch = freeze.load(folder, self.place)
        for name, value in self.launch.arguments.items():
            for copy in self.copies.values():
                if (
                    torch.is_tensor(value)
                    and value.untyped_storage().data_ptr()
                    == copy.data.untyped_storage().data_ptr()
                ):
                    copy.name = name
        dtypes = [view.dtype for copy in self.copies.values() for view in copy.views]
        has_dot = "dot(" in str(all_sources(self.launch.kernel, set()))
        self.tolerance = compare.Tolerance(
            compare.working_precision(dtypes, has_dot), absolute
        )
        self.flush = torch.empty(
            0 if is_interpreted() else FLUSH_BYTES, dtype=torch.int8, device=self.device
        )
        self.kept: dict[int, Outputs] = {}
        self.probes = 0
        self.hold = LEAST_HOLD
        # Whether the GPU may have had to wait for the last launch.
        self.was_late = False

    def place(self, view: freeze.View) -> torch.Tensor:
        if view.storage not in self.copies:
            self.copies[view.storage] = Copy(
                view.storage, self.device, len(self.copies)
            )
        self.copies[view.storage].views.append(view)
        return view.on(self.copies[view.storage].data)

    def sample(self, index: int, watched: Collection[Storage]) -> tuple[float, Outputs]:
        """Restores the `watched` storages and launches a configuration. It gives the milliseconds, and those that changed."""
        launch, variant = self.launch, self.launch.variants[index]
        for storage in watched:
            self.copies[storage].data.copy_(self.copies[storage].before)
        named = launch.arguments | variant.values
        for name in launch.reset_to_zero:
            if named[name] is not None:
                named[name].zero_()
        if launch.pre_hook:
            launch.pre_hook(named)

        def run() -> None:
            # The program pays for a configuration's own hook at each launch, so that is timed too.
            if variant.pre_hook:
                variant.pre_hook(named)
            launch.run(variant, warmup=False)

        milliseconds, outputs = self.time(run), self.changes(watched)
        if launch.post_hook:
            launch.post_hook(named, exception=None)
        return milliseconds, outputs

    def changes(self, storages: Collection[Storage]) -> Outputs:
        return {
            storage: copy.data.clone()
            for storage, copy in self.copies.items()
            if storage in storages and not compare.is_same(copy.data, copy.before)
        }

    @contextmanager
    def guarded(self, turn: int) -> Iterator[None]:
        """Fails if the launches within write beside a storage."""
        for copy in self.copies.values():
            for guard in copy.guards:
                guard.copy_(copy.patterns[turn])
        try:
            yield
        finally:
            for copy in self.copies.values():
                pattern = copy.patterns[turn]
                if not all(compare.is_same(guard, pattern) for guard in copy.guards):
                    raise OutOfBounds(f"it writes outside of {copy.name}")

    def run(self, index: int) -> Outputs:
        """All that a configuration changes."""
        with self.guarded(0):
            return self.sample(index, self.copies)[1]

    def time(self, run: Callable[[], None]) -> float:
        if is_interpreted():
            started = time.perf_counter()
            launch_and_wait(run, self.limit, self.give_up)
            return (time.perf_counter() - started) * 1e3
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

        def run_between_events() -> None:
            torch.cuda._sleep(self.hold)
            self.flush.zero_()
            start.record()
            run()
            end.record()
            self.was_late = start.query()

        launch_and_wait(run_between_events, self.limit, self.give_up)
        return float(start.elapsed_time(end))

    def difference(self, got: Outputs, want: Outputs) -> str | None:
        for storage, copy in self.copies.items():
            if storage not in got and storage not in want:
                continue
            ours, theirs = got.get(storage, copy.before), want.get(storage, copy.before)
            if cause := copy.difference(ours, theirs, self.tolerance):
                return cause
        return None

    def spoil_stale_outputs(self, index: int, outputs: Outputs) -> bool:
        """Overwrites the outputs that held the right result from the start, and says whether there were any.

        `torch.empty` can return the memory of an earlier result, and then a kernel that skips its work looks right.
        Such an output seems unchanged, but gets its content back when the kernel is launched on other content.
        """
        if self.probes >= PROBES:
            return False
        loose = replace(self.tolerance, needs_updates=False)
        unchanged = {
            storage: copy
            for storage, copy in self.copies.items()
            if storage not in outputs
            or not copy.difference(outputs[storage], copy.before, loose)
        }
        is_idle = len(unchanged) == len(self.copies)
        self.probes += not is_idle
        found = False
        for storage, copy in unchanged.items():
            saved, spoilt, is_stale = copy.before, copy.spoilt(is_idle), False
            if spoilt is None:
                continue
            copy.before = spoilt
            try:
                if (got := self.run(index).get(storage)) is not None:
                    (part, dtype), want = copy.regions()[0], spoilt.clone()
                    now, old, original, wanted = (
                        compare.bits_of(data[part], dtype)
                        for data in (got, spoilt, saved, want)
                    )
                    wanted.copy_(torch.where(now == old, old, original))
                    is_stale = copy.difference(got, want, loose) is None
            finally:
                copy.before = spoilt if is_stale else saved
            found |= is_stale
        if found:
            self.kept.clear()
        return found

    def outputs_of(self, index: int) -> Outputs:
        return self.kept[index] if index in self.kept else self.run(index)

    def repeat(
        self, index: int, first: Outputs, samples: int, best_ms: float | None
    ) -> float:
        """The median time of further launches, each of which must give the `first` outputs."""

        def check(outputs: Outputs) -> None:
            if cause := self.difference(outputs, first):
                raise Wrong(f"its output changes from run to run; {cause}")

        # Inputs are looked at only at the end. Integers that seem to be inputs may be stale outputs.
        watched = {
            storage
            for storage, copy in self.copies.items()
            if storage in first or self.launch.post_hook or copy.has_integers()
        }
        times: list[float] = []
        self.hold = LEAST_HOLD
        while len(times) < samples and not is_outclassed(times, best_ms):
            milliseconds, outputs = self.sample(index, watched)
            check(outputs)
            if self.was_late and self.hold < MOST_HOLD:
                self.hold *= 2
            else:
                times.append(milliseconds)
        check(first | self.changes(self.copies.keys() - watched))
        return statistics.median(times)

    def attempt(
        self, index: int, rivals: list[int], samples: int, best_ms: float | None
    ) -> dict[str, Any]:
        """Times a configuration, and names the first of `rivals` that computes the same."""
        # The first launch loads the kernel, so its time does not count.
        first = self.run(index)
        if self.spoil_stale_outputs(index, first):
            first = self.run(index)
        # A probe may have left other content behind.
        for copy in self.copies.values():
            copy.data.copy_(copy.before)
        with self.guarded(1):
            time_ms = self.repeat(index, first, samples, best_ms)
        answer: dict[str, Any] = {"time_ms": time_ms, "differences": {}}
        for rival in rivals:
            cause = self.difference(first, self.outputs_of(rival))
            if cause is None:
                return answer | {"agrees_with": rival}
            answer["differences"][rival] = cause
        self.kept = {
            rival: self.kept[rival]
            for rival in rivals[: MOST_KEPT - 1]
            if rival in self.kept
        }
        self.kept[index] = first
        return answer

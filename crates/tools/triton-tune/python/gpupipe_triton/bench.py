"""Launches the configurations of one saved launch on copies of its tensors, checks each launch and times it."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import torch

from . import compare, freeze
from .copies import Copy
from .launching import launch_and_wait
from .pins import all_sources, is_interpreted
from .storages import Storage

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
Seen = TypeVar("Seen")


class Wrong(Exception):
    """A configuration is wrong whatever the others compute."""


class OutOfBounds(Wrong):
    """It may have damaged anything in this process."""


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
        addresses = {
            name: value.untyped_storage().data_ptr()
            for name, value in self.launch.arguments.items()
            if torch.is_tensor(value)
        }
        for copy in self.copies.values():
            own = copy.data.untyped_storage().data_ptr()
            names = [name for name, address in addresses.items() if address == own]
            copy.name = " or ".join(names) or copy.name
        dtypes = [view.dtype for copy in self.copies.values() for view in copy.views]
        has_dot = "dot(" in str(all_sources(self.launch.kernel, set()))
        self.tolerance = compare.Tolerance(
            compare.working_precision(dtypes, has_dot), absolute
        )
        self.flush = torch.empty(
            0 if is_interpreted() else FLUSH_BYTES, dtype=torch.int8, device=self.device
        )
        self.kept: dict[int, Outputs] = {}
        self.tried: set[int] = set()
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

    def sample(self, index: int, look: Callable[[], Seen]) -> tuple[float, Seen]:
        """Launches a configuration. It gives the milliseconds, and what `look` sees before the program's hook tidies up."""
        launch, variant = self.launch, self.launch.variants[index]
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

        milliseconds, seen = self.time(run), look()
        if launch.post_hook:
            launch.post_hook(named, exception=None)
        return milliseconds, seen

    def changes(self) -> Outputs:
        return {
            storage: copy.data.clone()
            for storage, copy in self.copies.items()
            if not compare.is_same(copy.data, copy.before)
        }

    @contextmanager
    def guarded(self, turn: int) -> Iterator[None]:
        """Restores the saved inputs, and fails if the launches within write beside a storage."""
        for copy in self.copies.values():
            copy.restore()
            copy.guards.copy_(copy.patterns[turn])
        try:
            yield
        finally:
            for copy in self.copies.values():
                if not torch.equal(copy.guards, copy.patterns[turn]):
                    raise OutOfBounds(f"it writes outside of {copy.name}")

    def run(self, index: int) -> Outputs:
        """All that a configuration changes."""
        with self.guarded(0):
            return self.sample(index, self.changes)[1]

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
        loose = replace(self.tolerance, needs_updates=False)

        def is_changed(storage: Storage) -> bool:
            copy = self.copies[storage]
            return storage in outputs and bool(
                copy.difference(outputs[storage], copy.before, loose)
            )

        small_first = sorted(outputs, key=lambda storage: storage.size)
        is_idle = not any(map(is_changed, small_first))
        if not is_idle and self.probes >= PROBES:
            return False
        self.probes += not is_idle
        unchanged = {
            storage: copy
            for storage, copy in self.copies.items()
            if not is_changed(storage)
        }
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

        def check() -> None:
            for storage, copy in self.copies.items():
                want = first.get(storage, copy.before)
                if cause := copy.difference(copy.data, want, self.tolerance):
                    raise Wrong(f"its output changes from run to run; {cause}")

        times: list[float] = []
        self.hold = LEAST_HOLD
        while len(times) < samples and not is_outclassed(times, best_ms):
            milliseconds, _ = self.sample(index, check)
            # The hook runs after the check, and may have changed anything.
            for storage in self.copies if self.launch.post_hook else first:
                self.copies[storage].restore()
            if self.was_late and self.hold < MOST_HOLD:
                self.hold *= 2
            else:
                times.append(milliseconds)
        return statistics.median(times)

    def attempt(
        self, index: int, rivals: list[int], samples: int, best_ms: float | None
    ) -> dict[str, Any]:
        """Times a configuration, and names the first of `rivals` that computes the same."""
        # The first launch loads the kernel, so its time does not count.
        first = self.run(index)
        if index not in self.tried and self.spoil_stale_outputs(index, first):
            first = self.run(index)
        self.tried.add(index)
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

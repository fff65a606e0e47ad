"""A process that triton-tune can throw away. It answers each JSON line on its input with one on its output.

A request names a method of `Worker` under `do`, and its arguments. An answer with `is_last` ends the process.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any, TextIO

Answer = dict[str, Any]


class CompilingDriver:
    """Stands in for the GPU's driver, so that compiling opens no device and takes none of its memory."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _: int) -> int:
        return 0

    def get_current_target(self) -> Any:
        return self.target


def last_line(error: BaseException) -> str:
    """A compiler's error quotes the source first, and gives the cause at its end or in the error behind it."""
    while error.__cause__ is not None:
        error = error.__cause__
    lines = [line for line in str(error).splitlines() if line.strip(" ^")] or [""]
    is_quoting = type(error).__module__.startswith("triton.compiler")
    return f"{type(error).__name__}: {lines[-1 if is_quoting else 0].strip()}".removesuffix(
        ": "
    )


def is_context_spoilt() -> bool:
    """After a fault on the device, its context fails every call."""
    import torch

    try:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


class Worker:
    def __init__(self, answers: TextIO) -> None:
        self.answers = answers
        self.compiled: tuple[str, Any] | None = None
        self.bench: Any = None

    def send(self, answer: Answer) -> None:
        print(json.dumps(answer), file=self.answers, flush=True)
        if answer.get("is_last"):
            os._exit(0)

    def mask(self) -> Answer:
        """The variables by which gpu-pool has given this process its device."""
        return {
            "mask": {
                name: value
                for name, value in os.environ.items()
                if name.endswith("_VISIBLE_DEVICES")
            }
        }

    def prepare(self, path: list[str]) -> Answer:
        sys.path += [entry for entry in path if entry not in sys.path]
        from . import bench  # noqa: F401

        return {}

    def compile(self, folder: str, index: int) -> Answer:
        """Compiles a configuration into Triton's cache, where the trials and the program will find it."""
        import torch
        import triton

        from . import freeze

        def place(view: freeze.View) -> torch.Tensor:
            # Only a tensor's type, size and address matter here, and memory that is never touched costs nothing.
            whole = torch.empty(view.storage.size + freeze.ALIGNMENT, dtype=torch.uint8)
            return view.on(
                whole[
                    (view.storage.misalignment - whole.data_ptr()) % freeze.ALIGNMENT :
                ]
            )

        if self.compiled is None or self.compiled[0] != folder:
            self.compiled = folder, freeze.load(Path(folder), place)
        launch = self.compiled[1]
        variant, started = launch.variants[index], time.perf_counter()
        triton.runtime.driver.set_active(CompilingDriver(launch.target))
        try:
            # A hook can set the block shape of a tensor descriptor, which is compiled in.
            if variant.pre_hook and any(
                hasattr(value, "block_shape") for value in launch.arguments.values()
            ):
                variant.pre_hook(launch.arguments | variant.values)
            launch.run(variant, warmup=True)
        except Exception:  # noqa: BLE001, S110
            pass  # The trial compiles it again on the real device, and reports what fails there.
        return {"seconds": time.perf_counter() - started}

    def load(
        self, folder: str, mask: dict[str, str], device: str, absolute: float
    ) -> Answer:
        os.environ.update(mask)
        import torch
        import triton

        from .bench import Bench
        from .pins import device_name

        def give_up() -> None:
            self.send(
                {
                    "status": "timeout",
                    "error": f"no end after {self.bench.limit:.0f} s",
                    "is_last": True,
                }
            )

        if device_name() != device:
            return {
                "trouble": f"the program ran on {device}, but the leased device is {device_name()}"
            }
        self.bench = None
        self.bench = Bench(Path(folder), absolute, give_up)
        # A kernel that makes tensor descriptors needs scratch memory.
        triton.set_allocator(
            lambda size, *_: torch.empty(
                size, dtype=torch.int8, device=self.bench.device
            )
        )
        return {}

    def attempt(
        self,
        index: int,
        rivals: list[int],
        samples: int,
        best_ms: float | None,
        limit: float,
    ) -> Answer:
        import torch

        from .bench import OutOfBounds, Wrong

        self.bench.limit = limit
        try:
            answer: Answer = self.bench.attempt(index, rivals, samples, best_ms)
        except Wrong as error:
            return {
                "status": "wrong",
                "error": str(error),
                "is_last": isinstance(error, OutOfBounds),
            }
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # noqa: BLE001
            is_fault = is_context_spoilt()
            return {
                "status": "crashed" if is_fault else "failed",
                "error": last_line(error),
                "is_last": is_fault,
            }
        return answer | {"status": "ok"}

    def answer(self, request: dict[str, Any]) -> Answer:
        try:
            answer: Answer = getattr(self, request.pop("do"))(**request)
        except Exception as error:  # noqa: BLE001
            is_full = (
                isinstance(error, MemoryError)
                or type(error).__name__ == "OutOfMemoryError"
            )
            cause = "the device lacks the memory for the trials, which need about five copies of its tensors"
            return {"trouble": cause if is_full else last_line(error), "is_last": True}
        return answer


def main() -> None:
    # What a kernel or a library prints must not pass for an answer.
    worker = Worker(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    for line in sys.stdin:
        worker.send(worker.answer(json.loads(line)))
    os._exit(0)

"""A process that triton-tune can throw away. It answers each JSON line on its input with one on its output.

A request names a method of `Worker` under `do`, and its arguments. With `path` it extends the search for modules.
An answer with `is_last` ends the process.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, TextIO

Answer = dict[str, Any]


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
        self.forks: Any = None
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

    def prepare(self) -> Answer:
        """Does what takes long and is the same for every kernel."""
        import triton.compiler.code_generator
        import triton.runtime.cache

        from . import bench, compiling, pins  # noqa: F401

        if not pins.is_interpreted():
            triton.runtime.cache.triton_key()
        return {}

    def compile(self, folder: str, indexes: list[int], jobs: int, limit: int) -> Answer:
        from .compiling import Forks

        self.forks = self.forks or Forks(jobs, limit)
        self.forks.compile(Path(folder), indexes)
        return {}

    def load(
        self, folder: str, mask: dict[str, str], device: str, absolute: float
    ) -> Answer:
        os.environ.update(mask)
        # Trials use one stream, and CUDA's usual eight work queues make opening the device slow.
        os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")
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
        sys.path += [
            entry for entry in request.pop("path", []) if entry not in sys.path
        ]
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

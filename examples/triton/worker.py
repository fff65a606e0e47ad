"""A worker for `tune-search --serve`. To tune a kernel of your own, write the four functions of matmul.py for it."""

import fcntl
import json
import math
import os
import statistics
import sys
from pathlib import Path
from typing import Any

import matmul as kernel
import torch
from triton.runtime.errors import OutOfResources

TOLERANCE = 0.005  # The largest error, as a share of the largest expected value.
SAMPLES = 21
HOLD_CYCLES = 500_000  # The GPU waits this long for Python to queue a sample, so that no launch gap is timed.
# Opening the lock tells tune-search that it may start a worker on every core.
LOCK = os.open(os.environ.get("TUNE_LOCK", os.devnull), os.O_RDONLY)
STATE = Path(os.environ.get("TUNE_STATE", os.devnull))
CACHE = torch.empty(256 << 20, dtype=torch.int8, device="cuda")


def sample(
    config: kernel.Config, inputs: list[torch.Tensor], output: torch.Tensor
) -> float | None:
    """The milliseconds of one launch on fresh inputs with a cold cache, or None if its result is wrong."""
    fresh = kernel.inputs(config)
    want = kernel.reference(*fresh)
    start, end = (
        torch.cuda.Event(enable_timing=True),
        torch.cuda.Event(enable_timing=True),
    )
    torch.cuda._sleep(HOLD_CYCLES)
    # The inputs arrive just before the timed span and the output is taken just after it, so neither a remembered
    # result nor work on another stream can be right.
    for tensor, values in zip(inputs, fresh, strict=True):
        tensor.copy_(values)
    CACHE.zero_()
    start.record()
    kernel.launch(config, inputs, output)
    end.record()
    is_right = (output - want).abs().max() <= TOLERANCE * want.abs().max()
    torch.cuda.synchronize()
    return float(start.elapsed_time(end)) if is_right else None


def measure(config: kernel.Config, best_ms: float) -> dict[str, Any]:
    inputs = kernel.inputs(config)
    output = torch.full_like(kernel.reference(*inputs), math.nan)
    times: list[float] = []
    while len(times) < SAMPLES:
        time = sample(config, inputs, output)
        if time is None:
            return {"status": "wrong", "error": "the result differs from the reference"}
        times.append(time)
        if (len(times) >= 2 and min(times) > 1.5 * best_ms) or (
            len(times) >= 4 and min(times) > 1.1 * best_ms
        ):
            break
    # The first launch is a warm-up.
    return {
        "status": "ok",
        "time_ms": round(statistics.median(times[1:]), 6),
        "samples": len(times) - 1,
    }


def evaluate(config: kernel.Config) -> dict[str, Any]:
    try:
        kernel.build(config)
    except OutOfResources as error:
        return {"status": "failed", "error": str(error)}
    best = Path(os.environ.get("TUNE_BEST", os.devnull)).read_text()
    STATE.write_text("waiting")
    fcntl.flock(LOCK, fcntl.LOCK_EX)
    STATE.write_text("working")
    result = measure(config, float(best or "inf"))
    fcntl.flock(LOCK, fcntl.LOCK_UN)
    return result


def main() -> None:
    # The GPU's libraries load at their first use, which is slow and need not hold the lock.
    square = torch.randn(256, 256, device="cuda", dtype=torch.float16)
    (square @ square - square).abs().max().item()
    # Any error but the one that `evaluate` expects ends the worker, and tune-search starts a new one.
    for line in sys.stdin:
        config = json.loads(line)
        print(json.dumps(config | evaluate(config)), flush=True)


if __name__ == "__main__":
    main()

"""Launches a configuration that may hang."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from .pins import is_interpreted

# Most kernels end sooner than a sleeping thread wakes, so the wait begins without sleep.
SPIN_SECONDS = 0.01

Result = TypeVar("Result")


def launch_and_wait(
    launch: Callable[[], Result], seconds: float, give_up: Callable[[], None]
) -> Result:
    """Calls `give_up`, which must end the process, if the kernel runs for longer than `seconds`."""
    if is_interpreted():
        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            return launch()
        finally:
            timer.cancel()
    import torch

    # On a GPU the call may compile, which has no limit here, and returns before the kernel has run.
    result = launch()
    stream, started = torch.cuda.current_stream(), time.perf_counter()
    while not stream.query():
        waited = time.perf_counter() - started
        if waited > seconds:
            give_up()
        if waited > SPIN_SECONDS:
            time.sleep(waited / 20)
    return result

"""Launches a configuration that may hang."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .pins import is_interpreted

Result = TypeVar("Result")


@contextmanager
def watchdog(seconds: float, give_up: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def launch_and_wait(
    launch: Callable[[], Result], seconds: float, give_up: Callable[[], None]
) -> Result:
    """Calls `give_up`, which must end the process, if the kernel runs for longer than `seconds`."""
    if is_interpreted():
        with watchdog(seconds, give_up):
            return launch()
    import torch

    # On a GPU the call may compile, which has no limit here, and returns before the kernel has run.
    result = launch()
    with watchdog(seconds, give_up):
        torch.cuda.current_stream().synchronize()
    return result

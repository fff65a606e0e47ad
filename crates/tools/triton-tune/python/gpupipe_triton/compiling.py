"""Compiles configurations into Triton's cache, where the trials and the program will find them.

Each is compiled by a fork of one process, so PyTorch is imported once, and a compiler that crashes takes nothing with it.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import triton

from . import freeze
from .storages import ALIGNMENT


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


def place(view: freeze.View) -> torch.Tensor:
    """Only a tensor's type, size and address matter here, and memory that is never touched costs nothing."""
    whole = torch.empty(view.storage.size + ALIGNMENT, dtype=torch.uint8)
    return view.on(whole[view.storage.padding_in(whole) :])


def compile_kernel(launch: Any, index: int) -> None:
    variant = launch.variants[index]
    triton.runtime.driver.set_active(CompilingDriver(launch.target))
    # A hook can set the block shape of a tensor descriptor, which is compiled in.
    arguments = launch.arguments.values()
    if variant.pre_hook and any(hasattr(value, "block_shape") for value in arguments):
        variant.pre_hook(launch.arguments | variant.values)
    launch.run(variant, warmup=True)


def compile_launcher(launch: Any, index: int) -> None:
    """Triton 3.6 compiles a C function to launch each kernel. It needs only the signature, so it need not wait."""
    from triton.backends.nvidia.driver import CudaLauncher
    from triton.compiler import ASTSource

    def instead_of_compiling(fn: Any, compile: dict[str, Any], **_: Any) -> bool:
        source = ASTSource(fn.jit_function, compile["signature"], compile["constants"])
        CudaLauncher(source, SimpleNamespace())
        return True

    triton.knobs.runtime.jit_cache_hook = instead_of_compiling
    compile_kernel(launch, index)


class Forks:
    def __init__(self, most: int, limit: int) -> None:
        self.most, self.limit, self.running = most, limit, 0

    def compile(self, folder: Path, indexes: list[int]) -> None:
        """Returns once the last of the configurations has begun."""
        launch = None
        # Loading can import the program's modules, so it is done once. If it fails, so does each fork.
        with suppress(Exception):
            launch = freeze.load(folder, place)
        if not (launcher := folder / "compiled-launcher").exists():
            self.start(launcher, partial(compile_launcher, launch, indexes[0]))
        for index in indexes:
            result = folder / f"compiled-{index}"
            self.start(result, partial(compile_kernel, launch, index))

    def start(self, result: Path, work: Callable[[], None]) -> None:
        """Does `work` in a fork. The file `result` is locked for as long as that lives, and then has its seconds."""
        if self.running == self.most:
            os.wait()
            self.running -= 1
        unlocked = result.with_suffix(".part")
        with open(unlocked, "wb", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            unlocked.replace(result)
            if os.fork() == 0:
                # Errors are dropped: the trial compiles what is missing, and reports what fails there.
                try:
                    silence = os.open(os.devnull, os.O_WRONLY)
                    for output in (1, 2):
                        os.dup2(silence, output)
                    signal.alarm(self.limit)
                    started = time.perf_counter()
                    work()
                    file.write(str(time.perf_counter() - started).encode())
                finally:
                    os._exit(0)
        self.running += 1

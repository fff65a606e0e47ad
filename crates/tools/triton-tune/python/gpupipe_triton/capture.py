"""Saves the first launch of each kernel and key for the trials, and lets the program go on with one configuration."""

import inspect
import json
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.cache import triton_key
from triton.runtime.errors import InterpreterError, OutOfResources, PTXASError

from . import pins
from .hook import FOLDER
from .launching import launch_and_wait
from .notes import note, write_whole

OPTIONS = json.loads(Path(FOLDER, "options.json").read_text(encoding="utf-8"))
# The program's variables with these beginnings can change how a kernel is compiled or loaded.
PASSED_ON = (
    "TRITON_",
    "LD_LIBRARY_PATH",
    "CUDA_HOME",
    "ROCM_PATH",
    "MLIR_",
    "LLVM_",
    "PTXAS_",
    "DISABLE_",
    "AMDGCN_",
)


@dataclass
class FirstLaunch:
    """The program's own launch of a captured key, which moves on if a configuration does not fit the device."""

    folder: Path
    name: str
    configs: list[Any]
    # The places in `configs` that are left to try, the current one first.
    order: list[int]


def install(known: list[pins.Pin]) -> None:
    stock_run = Autotuner.run

    def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        tuner.may_capture = not kwargs.get("warmup")
        try:
            return stock_run(tuner, *args, **kwargs)
        except Captured as captured:
            launch = captured.launch
        finally:
            tuner.may_capture = False
        return run_first(tuner, launch, lambda: stock_run(tuner, *args, **kwargs))

    def choose(tuner: Any, kwargs: dict[str, Any], configs: list[Any]) -> Any:
        if launch := getattr(tuner, "first_launch", None):
            return launch.configs[launch.order[0]]
        return choose_or_capture(known, tuner, kwargs, configs)

    def note_subclass(subclass: type, /, **_: Any) -> None:
        if "run" in vars(subclass):
            note(
                "unreached",
                f"any kernel that {subclass.__name__} does not hand on to Triton's autotuner",
            )

    pins.patch(choose)
    Autotuner.run = run
    Autotuner.__init_subclass__ = classmethod(note_subclass)
    if not pins.is_interpreted():
        # With this the workers can import PyTorch while the program is still starting.
        with suppress(OSError):
            write_whole(Path(FOLDER, "python.json"), this_python())
        # Before its first compile Triton hashes its own files, and keeps the result.
        threading.Thread(target=triton_key, daemon=True).start()


def this_python() -> dict[str, Any]:
    return {
        "program": sys.executable,
        "path": [os.path.abspath(entry) for entry in sys.path],
        "environment": {
            name: value
            for name, value in os.environ.items()
            if name.startswith(PASSED_ON)
        },
    }


class Captured(Exception):
    """Leaves Triton's `run` once a launch is saved, so that it can be entered again under watch."""

    def __init__(self, launch: FirstLaunch) -> None:
        self.launch = launch


def choose_or_capture(
    known: list[pins.Pin], tuner: Any, kwargs: dict[str, Any], configs: list[Any]
) -> Any:
    identity = pins.identity_of(tuner, kwargs)
    name = f"{identity['kernel']} ({identity['key']})"
    by_id = {pins.id_of(config): config for config in configs}
    configs, offered = list(by_id.values()), pins.hash_of_list(configs)
    pin, pinned = pins.find(known, identity, configs) or ({}, None)
    if pin:
        tried = set(pin["tried"].split())
        is_searched = pin["offered"] == offered and len(tried) >= OPTIONS["budget"]
        if is_searched or tried >= set(by_id):
            note("pinned", name, pin["offered"])
            return pinned
    if identity["kernel"] in OPTIONS["skip"]:
        return pinned
    if not getattr(tuner, "may_capture", False):
        return pinned

    def rank(index: int) -> tuple[bool, int, int]:
        """The program waits for the compiler, which is quickest where each thread has little code."""
        config = configs[index]
        return config is not pinned, -(config.num_warps or 0), config.num_stages or 0

    order = sorted(range(len(configs)), key=rank)
    folder = Path(FOLDER, "launches", pins.digest([identity, offered], 32))
    try:
        folder.mkdir()
        description = identity | save(folder, tuner, kwargs, by_id)
        description |= {"offered": offered, "earlier": pin or None}
        write_whole(folder / "launch.json", description)
    except FileExistsError:
        pass  # Another process of the program has saved it.
    except Exception as error:  # noqa: BLE001
        shutil.rmtree(folder, ignore_errors=True)
        note("unreached", f"{name}: {error}")
        return pinned
    raise Captured(FirstLaunch(folder, name, configs, order))


def save(
    folder: Path, tuner: Any, kwargs: dict[str, Any], configs: dict[str, Any]
) -> dict[str, Any]:
    """Writes all that a trial needs into `folder`, and returns what triton-tune itself needs to know."""
    import torch

    from . import freeze

    target = None
    if not pins.is_interpreted():
        if torch.cuda.is_current_stream_capturing():
            raise RuntimeError(
                "its first launch is in a CUDA graph, where its arguments cannot be copied"
            )
        target = triton.runtime.driver.active.get_current_target()
    heuristics, kernel = [], tuner.fn
    while type(kernel) is Heuristics:
        heuristics += kernel.values.items()
        kernel = kernel.fn
    if pins.function_of(kernel) is None:
        raise RuntimeError(
            f"a {type(kernel).__name__} stands between the autotuner and the kernel"
        )
    arguments = tuner.nargs | {
        name: value for name, value in kwargs.items() if name not in ("grid", "warmup")
    }
    variants, listed = [], []
    for config_id, config in configs.items():
        listed.append({"id": config_id, "settings": pins.settings_of(config)})
        try:
            variants.append(
                variant_of(config, arguments, heuristics, kernel, kwargs["grid"])
            )
        except Exception as error:  # noqa: BLE001
            variants.append(freeze.Variant({}, (), None))
            listed[-1]["error"] = f"its heuristics or its grid failed: {error!r}"
    launch = freeze.Launch(
        kernel=kernel,
        arguments=arguments,
        positional=list(tuner.nargs),
        variants=variants,
        reset_to_zero=[] if tuner.user_defined_pre_hook else tuner.reset_to_zero,
        pre_hook=tuner.pre_hook if tuner.user_defined_pre_hook else None,
        post_hook=tuner.post_hook if tuner.user_defined_post_hook else None,
        target=target,
    )
    freeze.save(folder, launch)
    return {
        "kind": "cpu" if target is None else "rocm" if torch.version.hip else "cuda",
        "key_values": pins.key_values(tuner, kwargs),
        "configurations": listed,
        "python": this_python(),
    }


def variant_of(
    config: Any,
    arguments: dict[str, Any],
    heuristics: list[Any],
    kernel: Any,
    grid: Any,
) -> Any:
    """Evaluates the heuristics and the grid here, since their closures can hold anything."""
    from .freeze import Variant

    values = dict(config.all_kwargs())
    for name, heuristic in heuristics:
        values[name] = heuristic(arguments | values)
    if callable(grid):
        parameters = inspect.signature(kernel.fn).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()}
        grid = grid(defaults | arguments | values)
    return Variant(values, tuple(int(extent) for extent in grid), config.pre_hook)


def is_unfit(error: Exception) -> bool:
    """Whether Triton's own tuning would pass over a configuration that raised `error`."""
    if isinstance(error, InterpreterError):
        return isinstance(error.__cause__, AssertionError)
    return isinstance(error, OutOfResources | CompileTimeAssertionFailure | PTXASError)


def run_first(tuner: Any, launch: FirstLaunch, run: Any) -> Any:
    limit = OPTIONS["timeout"]

    def give_up() -> None:
        print(
            f"triton-tune: {launch.name} has run for {limit:g} s, so the program is stopped",
            file=sys.stderr,
        )
        os._exit(124)

    def tell(seconds: float | None) -> None:
        try:
            write_whole(
                launch.folder / "ran.json",
                {"index": launch.order[0], "seconds": seconds},
            )
        except OSError:
            pass  # The process that was saving the launch has given it up.

    tuner.first_launch = launch
    try:
        while True:
            tell(None)
            started, cached = time.perf_counter(), len(tuner.cache)
            try:
                result = launch_and_wait(run, limit, give_up)
            except Exception as error:
                if not is_unfit(error) or len(launch.order) == 1:
                    raise
                del launch.order[0]
                if len(tuner.cache) > cached:
                    tuner.cache.popitem()
            else:
                tell(time.perf_counter() - started)
                return result
    finally:
        tuner.first_launch = None

"""Makes Triton's autotuner take pinned winners. This needs only PyTorch and Triton, and no part of gpupipe."""

import ast
import hashlib
import inspect
import json
import math
import re
import sys
import textwrap
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import triton

# The releases whose autotuner is known to work as `patch` expects.
OLDEST, NEWEST = (3, 6), (3, 9)
# A pin holds only where all of these are the same.
IDENTITY = ("kernel", "key", "source", "device", "triton")

Pin = dict[str, Any]
Chooser = Callable[[Any, dict[str, Any], list[Any]], Any]


def refusal() -> str | None:
    """Why this Triton cannot be hooked, if that is so."""
    release = tuple(int(part) for part in re.findall(r"\d+", triton.__version__)[:2])
    if OLDEST <= release <= NEWEST:
        return None
    known = f"{OLDEST[0]}.{OLDEST[1]} to {NEWEST[0]}.{NEWEST[1]}"
    return f"the autotuner of Triton {triton.__version__} is unknown to gpupipe, which knows {known}"


def is_interpreted() -> bool:
    return bool(triton.knobs.runtime.interpret)


def digest(content: Any, length: int) -> str:
    text = json.dumps(content, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def plain(value: Any) -> Any:
    """A value as JSON can hold it, and as another process would spell it too."""
    if isinstance(value, triton.language.constexpr):
        value = value.value
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int | float) and math.isfinite(value) and abs(value) < 2**63:
        return value
    if hasattr(value, "data_ptr"):
        return "tensor"
    return re.sub(r" at 0x[0-9a-f]+", "", str(value))


def settings_of(config: Any) -> dict[str, Any]:
    return {name: plain(value) for name, value in config.all_kwargs().items()}


def function_of(kernel: Any) -> FunctionType | None:
    """The Python function inside something that triton.jit has decorated."""
    is_tritons = type(kernel).__module__.startswith("triton.")
    function = getattr(kernel, "fn", None) if is_tritons else None
    return function if isinstance(function, FunctionType) else None


def source_of(kernel: Any) -> str:
    """The text of a kernel from its `def` on. Triton has kept it, unless it interprets: the file may have changed."""
    text = getattr(kernel, "src", None) or textwrap.dedent(inspect.getsource(kernel.fn))
    start = re.search(r"^def\s", text, re.MULTILINE)
    return text[start.start() if start else 0 :]


def all_sources(kernel: Any, seen: set[FunctionType]) -> list[Any]:
    """The source of a kernel and of the functions that it calls, and the constants that they use."""
    function: FunctionType = kernel.fn
    if function in seen or function.__module__.startswith("triton."):
        return []
    seen.add(function)
    scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)

    def resolve(node: ast.AST) -> Any:
        if isinstance(node, ast.Name) and node.id not in function.__code__.co_varnames:
            return scope.get(node.id)
        if isinstance(node, ast.Attribute):
            owner = resolve(node.value)
            return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
        return None

    source = source_of(kernel)
    found: list[Any] = [source]
    for node in ast.walk(ast.parse(source)):
        value = resolve(node)
        if function_of(value):
            found += all_sources(value, seen)
        elif isinstance(value, triton.language.constexpr | int | float | str):
            found.append(plain(value))
    return found


def device_name() -> str:
    if is_interpreted():
        return "interpreter"
    import torch

    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else "unknown"


def key_values(tuner: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """What Triton tunes separately for: the arguments named in `key`, and the type of each tensor."""
    named = tuner.nargs | kwargs
    values = {name: plain(named[name]) for name in tuner.keys if name in named}
    for name in tuner.arg_names:
        if hasattr(named.get(name), "dtype"):
            values[name] = str(named[name].dtype).removeprefix("torch.")
    return values


def identity_of(tuner: Any, kwargs: dict[str, Any]) -> dict[str, str]:
    values, kernel = key_values(tuner, kwargs), tuner
    while kernel.fn is not tuner.base_fn:
        kernel = kernel.fn
    return {
        "kernel": tuner.base_fn.__name__,
        "key": " ".join(f"{name}={value}" for name, value in values.items()),
        "source": digest(all_sources(kernel, set()), 16),
        "device": device_name(),
        "triton": triton.__version__,
    }


def id_of(config: Any) -> str:
    return digest(settings_of(config), 6)


def hash_of_list(configs: list[Any]) -> str:
    return digest(sorted({id_of(config) for config in configs}), 16)


def find(
    pins: list[Pin], identity: dict[str, str], configs: list[Any]
) -> tuple[Pin, Any] | None:
    """The pin that holds, and its configuration. That must still be one that the kernel offers."""
    # One function can be tuned with several lists, each of which has its own pin.
    offered = hash_of_list(configs)
    for pin in sorted(pins, key=lambda pin: pin["offered"] != offered):
        if all(pin[name] == identity[name] for name in IDENTITY):
            for config in configs:
                if settings_of(config) == pin["configuration"]:
                    return pin, config
    return None


def patch(choose: Chooser) -> None:
    """Lets `choose` name the configuration for each new key, or return None to have Triton tune as usual.

    Only what Triton calls for a new key is replaced, so later launches run its own code alone.
    """
    from triton.runtime.autotuner import Autotuner

    stock_prune, stock_bench = Autotuner.prune_configs, Autotuner._bench

    def prune_configs(tuner: Any, kwargs: dict[str, Any]) -> list[Any]:
        configs = list(stock_prune(tuner, kwargs))
        try:
            tuner.chosen_config = choose(tuner, kwargs, configs)
        except OSError as error:
            print(
                f"triton-tune: {tuner.base_fn.__name__} is left to Triton: {error}",
                file=sys.stderr,
            )
            tuner.chosen_config = None
        if tuner.chosen_config is None:
            return configs
        if kwargs.get("warmup") is False and len(configs) > 1:
            # Triton clears the arguments of `reset_to_zero` after it has tuned, and a program may count on that.
            arguments = tuner.nargs | kwargs | tuner.chosen_config.all_kwargs()
            tuner.pre_hook(arguments, reset_only=True)
        return [tuner.chosen_config]

    def bench(tuner: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
        if config is getattr(tuner, "chosen_config", None):
            return [0.0, 0.0, 0.0]
        return stock_bench(tuner, *args, config=config, **kwargs)

    Autotuner.prune_configs, Autotuner._bench = prune_configs, bench


def why_no_pin(pins: list[Pin], identity: dict[str, str]) -> str:
    causes = {
        "kernel": "it has none",
        "key": "it has none for this key",
        "source": "its source has changed",
        "device": f"it has none for the {identity['device']}",
        "triton": f"it has none for Triton {identity['triton']}",
    }
    for name in IDENTITY:
        pins = [pin for pin in pins if pin[name] == identity[name]]
        if not pins:
            return causes[name]
    return "the kernel no longer offers the pinned configuration"


def apply(pins: list[Pin]) -> None:
    """Uses `pins` from now on. The first kernel without one gets a message."""
    if cause := refusal():
        print(f"triton-tune: no pins are used: {cause}", file=sys.stderr)
        return
    has_told = False

    def choose(tuner: Any, kwargs: dict[str, Any], configs: list[Any]) -> Any:
        nonlocal has_told
        identity = identity_of(tuner, kwargs)
        if found := find(pins, identity, configs):
            return found[1]
        if not has_told and len(configs) > 1:
            has_told = True
            print(
                f"triton-tune: no pin holds for {identity['kernel']} ({identity['key']}): "
                f"{why_no_pin(pins, identity)}. Triton tunes it as usual, and any other kernel without a pin.",
                file=sys.stderr,
            )
        return None

    patch(choose)

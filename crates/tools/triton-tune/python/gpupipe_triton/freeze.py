"""Saves a launch so that another process can repeat it without running or importing the program.

Functions, kernels among them, are saved by value with the globals that they name. Each tensor's whole storage goes into
a file, so that copies have the same strides, alignment and sharing.
"""

import ast
import builtins
import dis
import importlib
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, BinaryIO

import torch
import triton.language

from . import storages
from .pins import function_of, source_of
from .storages import ALIGNMENT, Storage

JIT_OPTIONS = (
    "version",
    "do_not_specialize",
    "do_not_specialize_on_alignment",
    "debug",
    "noinline",
)


@dataclass
class Variant:
    """One configuration: its values with those of the heuristics, its grid and its own hook."""

    values: dict[str, Any]
    grid: tuple[int, ...]
    pre_hook: Callable[..., Any] | None


@dataclass
class Launch:
    kernel: Any
    arguments: dict[str, Any]
    # The names of the arguments that the program passed by position.
    positional: list[str]
    variants: list[Variant]
    reset_to_zero: list[str]
    pre_hook: Callable[..., Any] | None
    post_hook: Callable[..., Any] | None
    # What to compile for, or None under the interpreter.
    target: Any

    def run(self, variant: Variant, warmup: bool) -> None:
        named = self.arguments | variant.values
        args = [named.pop(name) for name in self.positional]
        self.kernel.run(*args, grid=variant.grid, warmup=warmup, **named)


@dataclass(frozen=True)
class View:
    """Where a tensor lies in its storage. The offset and the strides count elements."""

    storage: Storage
    dtype: torch.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def on(self, data: torch.Tensor) -> torch.Tensor:
        """This tensor, where the bytes of `data` stand for its storage."""
        offset = data.storage_offset() // self.dtype.itemsize + self.offset
        tensor = torch.empty(0, dtype=self.dtype, device=data.device)
        return tensor.set_(data.untyped_storage(), offset, self.shape, self.strides)


def is_installed(function: FunctionType) -> bool:
    """Whether a function belongs to a library that the other process imports anyway."""
    package = (function.__module__ or "").partition(".")[0]
    return package in ("triton", "torch") or package in sys.stdlib_module_names - {
        "__main__"
    }


def by_name(function: FunctionType) -> Any:
    return getattr, (sys.modules[function.__module__], function.__name__)


def globals_in(code: CodeType) -> set[str]:
    """The global names that `code` and the functions within it read."""
    names = {
        step.argval
        for step in dis.get_instructions(code)
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    inner = (
        globals_in(constant)
        for constant in code.co_consts
        if isinstance(constant, CodeType)
    )
    return names.union(*inner)


def annotation_names(kernel: Any) -> set[str]:
    """The names in a kernel's annotations and defaults. Triton evaluates those, though they are not in its code."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source_of(kernel))):
        part = node.annotation if isinstance(node, ast.AnnAssign) else node
        if isinstance(node, ast.AnnAssign | ast.arguments):
            names |= {name.id for name in ast.walk(part) if isinstance(name, ast.Name)}
    return names


def new_function(code: bytes, module: str, cells: int) -> FunctionType:
    # Triton's interpreter expects to find its language among a kernel's globals.
    scope = {"__name__": module, "__builtins__": builtins, "tl": triton.language}
    return FunctionType(
        marshal.loads(code), scope, closure=tuple(CellType() for _ in range(cells))
    )


def fill_function(
    function: FunctionType, state: tuple[dict[str, Any], list[Any], dict[str, Any]]
) -> None:
    scope, cells, attributes = state
    function.__globals__.update(scope)
    for cell, value in zip(function.__closure__ or (), cells, strict=True):
        cell.cell_contents = value
    for name, value in attributes.items():
        setattr(function, name, value)


def new_kernel(
    kind: type, function: FunctionType, lines: list[str], options: dict[str, Any]
) -> Any:
    # Triton reads a kernel's source from its file, which may have been edited since, or be a notebook's cell.
    file = function.__code__.co_filename
    linecache.cache[file] = (0, None, lines, file)
    return kind(function, **options)


class Saver(pickle.Pickler):
    def __init__(self, file: BinaryIO, folder: Path) -> None:
        super().__init__(file)
        self.folder = folder
        self.storages: dict[tuple[int, int], Storage] = {}
        self.contents: dict[Storage, torch.Tensor] = {}
        self.kernels: dict[FunctionType, Any] = {}

    def persistent_id(self, value: Any) -> View | None:
        if not isinstance(value, torch.Tensor):
            return None
        storage = value.untyped_storage()
        place = (storage.data_ptr(), storage.nbytes())
        if place not in self.storages:
            self.storages[place] = self.add_storage(storage)
        return View(
            self.storages[place],
            value.dtype,
            value.storage_offset(),
            tuple(value.shape),
            value.stride(),
        )

    def add_storage(self, original: Any) -> Storage:
        storage = Storage(
            str(self.folder / f"storage-{len(self.storages)}"),
            original.nbytes(),
            original.data_ptr() % ALIGNMENT,
            original.device.type == "cpu",
        )
        content = torch.empty(0, dtype=torch.uint8, device=original.device)
        self.contents[storage] = content.set_(original)
        return storage

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, type) and value.__module__ == "__main__":
            raise TypeError(
                f"it uses the class {value.__name__} of the main script; move that into a module"
            )
        if isinstance(value, FunctionType):
            if not is_installed(value) and value.__module__ != __name__:
                return self.reduce_function(value)
            # Triton's interpreter replaces the functions of its language, so pickle would not find this one again.
            is_tritons = value.__module__.startswith("triton.")
            if is_tritons and value.__qualname__ == value.__name__:
                return by_name(value)
        function = None if isinstance(value, type) else function_of(value)
        if function is None:
            return NotImplemented
        if is_installed(function):
            return by_name(function)
        self.kernels[function] = value
        options = {
            name: getattr(value, name) for name in JIT_OPTIONS if hasattr(value, name)
        }
        if name_maker := getattr(value, "_repr", None):
            options["repr"] = name_maker
        # Triton has kept the lines that it read, unless it interprets.
        if hasattr(value, "raw_src"):
            lines = ["\n"] * (function.__code__.co_firstlineno - 1) + value.raw_src
        else:
            lines = linecache.getlines(function.__code__.co_filename)
        return new_kernel, (type(value), function, lines, options)

    def reduce_function(self, function: FunctionType) -> Any:
        code = function.__code__
        names = globals_in(code)
        if function in self.kernels:
            names |= annotation_names(self.kernels[function])
        scope = {
            name: function.__globals__[name]
            for name in sorted(names)
            if name in function.__globals__
        }
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        copied = (
            "__name__",
            "__qualname__",
            "__defaults__",
            "__kwdefaults__",
            "__annotations__",
        )
        state = (scope, cells, {name: getattr(function, name) for name in copied})
        arguments = (marshal.dumps(code), function.__module__, len(cells))
        return new_function, arguments, state, None, None, fill_function


class Loader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, place: Callable[[View], torch.Tensor]) -> None:
        super().__init__(file)
        self.place = place

    def persistent_load(self, view: View) -> torch.Tensor:
        return self.place(view)


def save(folder: Path, launch: Launch) -> None:
    with open(folder / "launch.pickle", "wb") as file:
        saver = Saver(file, folder)
        saver.dump(launch)
    storages.write(folder, saver.contents)


def load(folder: Path, place: Callable[[View], torch.Tensor]) -> Launch:
    """The saved launch, with the tensors that `place` makes."""
    with open(folder / "launch.pickle", "rb") as file:
        launch: Launch = Loader(file, place).load()
    return launch

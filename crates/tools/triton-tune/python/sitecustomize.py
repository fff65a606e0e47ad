"""Python imports this at its start, since triton-tune puts the folder first on PYTHONPATH.

It calls a hook when a module of interest has been imported, and then runs the sitecustomize that it hides.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
# The function of gpupipe_triton.hook that follows the import of each module.
HOOKS = {
    "triton": "on_triton",
    "torch._inductor.runtime.triton_heuristics": "on_inductor",
}


class Watcher:
    """A finder that leaves the finding to the others, and adds the hook to what they find."""

    def __init__(self) -> None:
        self.is_finding = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in HOOKS or self.is_finding:
            return None
        self.is_finding = True
        try:
            spec = find_spec(name)
        finally:
            self.is_finding = False
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_hook(module: ModuleType) -> None:
            execute(module)
            getattr(hook, HOOKS[name])(module)

        loader.exec_module = execute_and_hook
        return spec


def run_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


# The program may be a script that starts an old Python for something else.
if sys.version_info >= (3, 10):  # noqa: UP036
    from gpupipe_triton import hook

    sys.meta_path.insert(0, Watcher())
run_hidden_sitecustomize()

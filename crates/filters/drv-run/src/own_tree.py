"""Makes Python import the repository's packages from the tree of the side that is running.

drv-run puts this on PYTHONPATH as sitecustomize. An editable install points into the user's checkout, by a path
or by a finder of its own, so both sides would otherwise import the same files.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would add to the start of every Python.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

CHECKOUT = os.environ.get("DRV_RUN_CHECKOUT", "")
TREE = os.environ.get("DRV_RUN_TREE", "")
# Repositories keep their packages in these folders, the likeliest first.
PACKAGE_FOLDERS = ("", "src", "python", "lib", "*", "*/*")
# What `modules_from_checkout` has found in each folder.
INSTALLED: dict[str, set[str]] = {}


def moved(path: str) -> str:
    """The side's own copy of a file or folder of the checkout. Any other path stays as it is."""
    real = os.path.realpath(path) + os.sep
    if not real.startswith(CHECKOUT + os.sep) or real.startswith(TREE + os.sep):
        return path
    own = os.path.normpath(os.path.join(TREE, os.path.relpath(real, CHECKOUT)))
    # The tree only links to a virtual environment in the checkout.
    return own if os.path.exists(own) and not os.path.samefile(own, path) else path


def modules_from_checkout(site: str) -> set[str]:
    """The top files and folders that pip has copied into `site` from the checkout, by its notes of their origin."""
    import glob
    from urllib.parse import unquote

    modules: set[str] = set()
    for note in glob.glob(
        os.path.join(glob.escape(site), "*.dist-info", "direct_url.json")
    ):
        with open(note, encoding="utf-8") as file:
            text = unquote(file.read())
        if f'"file://{CHECKOUT}"' in text or f'"file://{CHECKOUT}/' in text:
            about = os.path.dirname(note)
            # The list of its files is optional, and a package is mostly named like its distribution.
            modules.add(os.path.basename(about).split("-")[0])
            for listing in glob.glob(os.path.join(glob.escape(about), "RECORD")):
                with open(listing, encoding="utf-8") as file:
                    modules.update(line.split(",")[0].split("/")[0] for line in file)
    return modules


def own_origin(name: str, origin: str) -> str:
    """The file from which the side must import the module that Python has found at `origin`."""
    site, marker, file = origin.rpartition("-packages" + os.sep)
    if marker and "." not in name:
        import glob

        if site not in INSTALLED:
            INSTALLED[site] = modules_from_checkout(site + marker)
        if file.split(os.sep)[0] in INSTALLED[site]:
            for folder in PACKAGE_FOLDERS:
                found = glob.glob(
                    os.path.join(glob.escape(TREE), folder, glob.escape(file))
                )
                if found:
                    return min(found)
    return moved(origin)


class OwnTreeFinder:
    """Asks the other finders, and moves what they find in the checkout."""

    def find_spec(
        self,
        name: str,
        path: Sequence[str] | None = None,
        target: ModuleType | None = None,
    ) -> ModuleSpec | None:
        others = [
            finder for finder in sys.meta_path if not isinstance(finder, OwnTreeFinder)
        ]
        specs = (
            finder.find_spec(name, path, target)
            for finder in others
            if hasattr(finder, "find_spec")
        )
        spec = next((spec for spec in specs if spec), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        origin = own_origin(name, spec.origin)
        if origin == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        folders = spec.submodule_search_locations
        if folders is not None:
            others_folders = [
                moved(folder)
                for folder in folders
                if folder != os.path.dirname(spec.origin)
            ]
            folders = [os.path.dirname(origin), *others_folders]
        return spec_from_file_location(name, origin, submodule_search_locations=folders)


def run_the_next_sitecustomize() -> None:
    """This file hides the one that the user or the system may have."""
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec(
        "sitecustomize",
        [path for path in sys.path if path != os.path.dirname(__file__)],
    )
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_the_next_sitecustomize()
if CHECKOUT and TREE:
    import importlib.util  # noqa: F401  # The finder must not import this while it is finding.

    sys.path[:] = [moved(path) if path else path for path in sys.path]
    sys.meta_path.insert(0, OwnTreeFinder())

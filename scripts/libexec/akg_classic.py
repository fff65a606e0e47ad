"""Has classic AKG compile the case in argv[1], and lists the compiler's files for the cache."""

import os
import sys
from pathlib import Path

import akg.ms


def own_files() -> set[str]:
    """The Python modules and shared libraries that this process has loaded."""
    modules = {
        getattr(module, "__file__", None) for module in list(sys.modules.values())
    }
    mapped = {
        line.split(maxsplit=5)[-1]
        for line in Path("/proc/self/maps").read_text().splitlines()
    }
    return {
        path
        for path in modules | mapped
        if isinstance(path, str) and os.path.isfile(path)
    }


if not akg.ms.compilewithjson(Path(sys.argv[1]).read_text(encoding="utf-8")):
    sys.exit(1)
with open(os.environ["KERNEL_DEPENDS"], "a", encoding="utf-8") as depends:
    depends.writelines(f"{path}\n" for path in own_files())

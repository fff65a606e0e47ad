"""Prints the seconds that AKG takes for inputs and reference of the cases named on stdin, without its start-up."""

import importlib
import sys
import time
from pathlib import Path


def main() -> None:
    # AKG's generated code still uses this alias.
    vars(importlib.import_module("numpy"))["bool"] = bool
    helper = importlib.import_module("akg.utils.composite_op_helper")
    seconds = 0.0
    for name in sys.stdin.read().split():
        text = Path(sys.argv[1], name).read_text(encoding="utf-8")
        started = time.perf_counter()
        helper.gen_json_data(text)
        elapsed = time.perf_counter() - started
        print(f"{elapsed:.3f} {name}", file=sys.stderr)
        seconds += elapsed
    print(seconds)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Cuts drv-run's records down to what log-parse's verdicts depend on, so that they are small enough to keep."""

import json
import re
import sys

KEPT_FIELDS = ["case", "status", "exit", "error"]
NOISE = re.compile(
    r"MIOpen\(HIP\): |PRNG seed|rocBLAS info|rocBLAS-commit|Tensile-commit|maxGridDimX|with .* GB memory|-*$"
)
LONGEST_LINE = 700

for record in map(json.loads, sys.stdin):
    lines = [
        line[:LONGEST_LINE]
        for line in record.get("log", "").splitlines()
        if not NOISE.match(line)
    ]
    kept = {name: record[name] for name in KEPT_FIELDS if name in record}
    print(json.dumps(kept | {"log": "\n".join(lines) + "\n"}, separators=(",", ":")))

"""A worker for cost.py: steps.py FILE NAME COUNT does COUNT steps of a PyTorch job in each turn.

The function NAME in FILE takes an empty string, and returns a tuple that starts with the function of one step.
"""

import os
import runpy
import sys
import time

import torch

path, name, count = sys.argv[1:]
del sys.argv[1:]
step = runpy.run_path(path)[name]("")[0]
for _ in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(count)):
        step()
    torch.cuda.synchronize()
    print("took", (time.perf_counter() - start) * 1000 / int(count), flush=True)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

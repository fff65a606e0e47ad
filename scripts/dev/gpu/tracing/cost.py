#!/usr/bin/env python3
"""Measures what tracing adds to a job's steps, on a GPU that it needs to itself.

For each line of its input, the worker does some steps and prints "took TIME": `kernels paced 20000` and steps.py
do. Traced and untraced workers live side by side and take turns, so that the machine's drift affects all alike.
After its first turn, a worker keeps its main thread on the first processor, for the same reason.
"""

import argparse
import shlex
import statistics
import subprocess
import sys

WARM_UP_TURNS = 2


class Worker:
    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        )
        self.times: list[float] = []

    def begin_turn(self) -> None:
        print(file=self.process.stdin, flush=True)

    def end_turn(self) -> None:
        log = ""
        for line in self.process.stdout or []:
            if line.startswith("took "):
                self.times.append(float(line.split()[1]))
                return
            log += line
        sys.exit(f"{self.process.args!r} ended early:\n{log[-2000:]}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracer", action="append", help="default: kernel-trace --")
    parser.add_argument("--copies", type=int, default=3, help="workers of each kind")
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("worker", nargs="+")
    args = parser.parse_args()
    groups = {
        tracer: [Worker(shlex.split(tracer) + args.worker) for _ in range(args.copies)]
        for tracer in ["", *(args.tracer or ["kernel-trace --"])]
    }
    workers = [worker for copies in zip(*groups.values()) for worker in copies]
    # The first turn, in which they load what they need, is taken by all at once.
    for worker in workers:
        worker.begin_turn()
    for worker in workers:
        worker.end_turn()
    for _ in range(WARM_UP_TURNS - 1 + args.turns):
        for worker in workers:
            worker.begin_turn()
            worker.end_turn()
    medians = {
        tracer: sorted(statistics.median(one.times[WARM_UP_TURNS:]) for one in group)
        for tracer, group in groups.items()
    }
    plain = statistics.mean(medians[""])
    for tracer, times in medians.items():
        added = statistics.mean(times) - plain
        spread = f"{times[0]:.3f} to {times[-1]:.3f}"
        print(f"{added:+.3f} {added / plain:+.1%} ({spread}) {tracer or 'untraced'}")
    for worker in workers:
        if worker.process.stdin:
            worker.process.stdin.close()
    for worker in workers:
        for _ in worker.process.stdout or []:
            pass
    statuses = [worker.process.wait() for worker in workers]
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())

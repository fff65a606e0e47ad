"""PyTorch jobs whose launches are known, for check.py: jobs.py MODE"""

import multiprocessing
import sys
import time

import torch
import triton
import triton.language as tl


@triton.jit
def double(values):  # type: ignore
    places = values + tl.arange(0, 128)
    tl.store(places, tl.load(places) * 2)


def sines(count: int) -> None:
    """Launches one kernel to fill a tensor, and `count` that take its sine."""
    values = torch.ones(128, device="cuda")
    for _ in range(count):
        values.sin_()
    torch.cuda.synchronize()


def with_triton() -> None:
    values = torch.ones(128, device="cuda")
    for _ in range(20):
        double[(1,)](values)
    torch.cuda.synchronize()


def workers() -> None:
    for method in ("fork", "spawn"):
        worker = multiprocessing.get_context(method).Process(target=sines, args=(30,))  # type: ignore
        worker.start()
        worker.join()


def pool() -> None:
    """The pool ends its workers with SIGTERM."""
    with multiprocessing.get_context("fork").Pool(2) as processes:
        processes.map(sines, [10] * 4)


def backward() -> None:
    """Only the backward pass of the last three steps is in the range. It launches from another thread."""
    values = torch.ones(128, device="cuda", requires_grad=True)
    for step in range(5):
        loss = values.sin().sum()
        with torch.cuda.nvtx.range("step" if step >= 2 else "warm-up"):
            loss.backward()
    torch.cuda.synchronize()


def graphs() -> None:
    values = torch.ones(128, device="cuda").sin_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.sin_().sin_()
    graph.replay()
    with torch.cuda.nvtx.range("step"):
        for _ in range(7):
            graph.replay()
    torch.cuda.synchronize()


def profiler() -> None:
    """The tracer has collected all earlier records by the time that the profiler starts."""
    sines(10)
    time.sleep(0.5)
    with torch.profiler.profile():
        sines(10)


def profiler_first() -> None:
    with torch.profiler.profile():
        sines(10)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

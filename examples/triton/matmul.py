"""C = A B^T in float16, as in a linear layer: the Triton kernel, and what worker.py needs to know of it."""

from typing import Any

import torch
import triton
import triton.language as tl

Config = dict[str, Any]


# M changes from call to call, so one build serves all its values.
@triton.jit(do_not_specialize=["M"])  # type: ignore[untyped-decorator]
def matmul(  # type: ignore[no-untyped-def]
    a,
    b,
    c,
    M,
    N,
    K,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    GROUP: tl.constexpr,
):
    """N must be a multiple of BN, and K of BK."""
    # Blocks go down GROUP rows of tiles before they go right, so that neighbours share B in the cache.
    per_group = GROUP * tl.cdiv(N, BN)
    first_row = tl.program_id(0) // per_group * GROUP
    height = tl.minimum(tl.cdiv(M, BM) - first_row, GROUP)
    place = tl.program_id(0) % per_group
    rows = (first_row + place % height) * BM + tl.arange(0, BM)
    columns = place // height * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    a_tile = a + (rows % M)[:, None] * K + depth[None, :]
    b_tile = b + columns[None, :] * K + depth[:, None]
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(K // BK):
        total = tl.dot(tl.load(a_tile), tl.load(b_tile), total)
        a_tile += BK
        b_tile += BK
    tl.store(
        c + rows[:, None] * N + columns[None, :],
        total.to(tl.float16),
        mask=rows[:, None] < M,
    )


def build(config: Config) -> None:
    """Compiles and loads the kernel without running it. Types stand in for the tensors."""
    matmul.warmup(torch.float16, torch.float16, torch.float16, grid=(1,), **config)[
        1, 1, 1
    ]


def inputs(config: Config) -> list[torch.Tensor]:
    shapes = [(config["M"], config["K"]), (config["N"], config["K"])]
    return [torch.randn(shape, device="cuda", dtype=torch.float16) for shape in shapes]


def reference(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a @ b.T


def launch(config: Config, operands: list[torch.Tensor], output: torch.Tensor) -> None:
    blocks = triton.cdiv(config["M"], config["BM"]) * (config["N"] // config["BN"])
    matmul[(blocks,)](*operands, output, **config)

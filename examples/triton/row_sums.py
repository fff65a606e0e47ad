"""A program for triton-tune. Its kernel has a typical mistake: it is right only where BLOCK divides the rows' length."""

import torch
import triton
import triton.language as tl


@triton.autotune(  # type: ignore[untyped-decorator]
    [triton.Config({"BLOCK": block}) for block in (32, 64, 128, 256)], key=["length"]
)
@triton.jit  # type: ignore[untyped-decorator]
def row_sums(
    matrix: tl.tensor, sums: tl.tensor, length: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    row = matrix + tl.program_id(0) * length
    total = tl.zeros((BLOCK,), tl.float32)
    for step in range(length // BLOCK):
        total += tl.load(row + step * BLOCK + tl.arange(0, BLOCK))
    tl.store(sums + tl.program_id(0), tl.sum(total))


device = "cuda" if torch.cuda.is_available() else "cpu"
matrix, sums = torch.rand(8, 640, device=device), torch.empty(8, device=device)
row_sums[(8,)](matrix, sums, 640)
print("the sums are", "right" if torch.allclose(sums, matrix.sum(1)) else "wrong")

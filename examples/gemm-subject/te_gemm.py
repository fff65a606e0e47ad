#!/usr/bin/env python3
"""A subject for algo-cache-test: one GEMM through TransformerEngine on ROCm."""

import sys
from importlib.util import find_spec

SKIP = 77


def main() -> int:
    """Run the GEMM, or say what this machine lacks."""
    # Only an absent package is a reason to skip: a broken one must fail.
    for package in ("torch", "transformer_engine"):
        if find_spec(package) is None:
            print(f"it needs the Python package {package}")
            return SKIP

    import torch

    if torch.version.hip is None or not torch.cuda.is_available():
        print("it needs PyTorch for ROCm and an AMD GPU")
        return SKIP

    from transformer_engine.pytorch.cpp_extensions import general_gemm

    matrix = torch.randn(32, 32, device="cuda", dtype=torch.float16)
    general_gemm(A=matrix, B=matrix, out_dtype=torch.float16)
    torch.cuda.synchronize()
    return 0


if __name__ == "__main__":
    sys.exit(main())

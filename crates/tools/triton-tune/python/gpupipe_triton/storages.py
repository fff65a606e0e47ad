"""The files that hold the bytes of a saved launch's tensors."""

import ctypes
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

# A copy starts at the same distance from a multiple of this as the original.
ALIGNMENT = 256
# The copies leave this share of the temporary folder's file system free.
SPARE_SHARE = 0.02
# The program waits for the writing, so several threads do it. Each takes this many bytes at a time from the GPU.
THREADS, PIECE = 8, 4 << 20


@dataclass(frozen=True)
class Storage:
    file: str
    size: int
    # The original's address, modulo ALIGNMENT.
    misalignment: int
    is_on_host: bool

    def bytes(self) -> torch.Tensor:
        """The saved content. It is mapped privately, so writing to it changes no file."""
        if self.size == 0:
            return torch.empty(0, dtype=torch.uint8)
        return torch.from_file(
            self.file, shared=False, size=self.size, dtype=torch.uint8, device="cpu"
        )


def write(folder: Path, contents: dict[Storage, torch.Tensor]) -> None:
    size, disk = sum(storage.size for storage in contents), shutil.disk_usage(folder)
    if size > disk.free - SPARE_SHARE * min(disk.total, 100 << 30):
        raise OSError(
            f"no room for a copy of {size >> 20} MiB; TMPDIR names the folder for such copies"
        )
    for content in contents.values():
        if content.is_cuda:
            torch.cuda.current_stream(content.device).synchronize()
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(write_one, contents, contents.values()))


def write_one(storage: Storage, content: torch.Tensor) -> None:
    if content.is_cuda:
        torch.cuda.set_device(content.device)
    buffer = torch.empty(
        PIECE, dtype=torch.uint8, device="cpu", pin_memory=content.is_cuda
    )
    with open(storage.file, "wb") as file:
        for piece in content.split(PIECE):
            buffer[: len(piece)].copy_(piece)
            file.write((ctypes.c_char * len(piece)).from_address(buffer.data_ptr()))

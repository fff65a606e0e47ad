"""The files that hold the bytes of a saved launch's tensors."""

import ctypes
import shutil
from collections.abc import Iterator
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

    def padding_in(self, buffer: torch.Tensor) -> int:
        """The bytes to skip in `buffer`, so that a copy there is aligned as the original was."""
        return (self.misalignment - int(buffer.data_ptr())) % ALIGNMENT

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
        try:
            writing: Iterator[None] = threads.map(
                write_one, contents, contents.values()
            )
        except RuntimeError:
            # No pool takes work once the main thread has ended.
            writing = map(write_one, contents, contents.values())
        list(writing)


def write_one(storage: Storage, content: torch.Tensor) -> None:
    # Pinned memory needs a context, which must not be made on a device that the program does not use.
    with torch.cuda.device_of(content):
        buffer = torch.empty(
            PIECE, dtype=torch.uint8, device="cpu", pin_memory=content.is_cuda
        )
    with open(storage.file, "wb") as file:
        for piece in content.split(PIECE):
            buffer[: len(piece)].copy_(piece)
            file.write((ctypes.c_char * len(piece)).from_address(buffer.data_ptr()))

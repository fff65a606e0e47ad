#!/usr/bin/env python3
"""Prints the table of MIOpenDriver's flags that crates/formats/miopen/src/flags.txt holds.

The operations and their flags come from the driver's help. The defaults cannot, since the help misstates
several: groupnorm's batch size is 32 where it says 100. So they are read from the driver's own table in
memory, while it waits to print that help.
"""

import fcntl
import os
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

PIPE_BYTES = 4096
STRING_BYTES = 32  # The size of libstdc++'s std::string, which starts with its address and its length.
UNLISTED = ["rnn_seq"]


def output_of(*arguments: str) -> str:
    return subprocess.run(
        ["MIOpenDriver", *arguments], capture_output=True, text=True, check=False
    ).stdout


def operations() -> list[str]:
    listed = output_of("--help").partition("Supported Base Arguments:")[2]
    return sorted(re.findall(r"\w+", re.sub(r"\[.*?\]", "", listed)) + UNLISTED)


def heap_at_help(operation: str) -> tuple[int, bytes]:
    """The address and the bytes of the driver's heap. A pipe with room for only its first line holds it up."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    os.write(writer, bytes(PIPE_BYTES - len(f"MIOpenDriver {operation} --help\n")))
    with subprocess.Popen(
        ["MIOpenDriver", operation, "--help"], stdout=writer
    ) as driver:
        try:
            folder = Path(f"/proc/{driver.pid}")
            while "pipe_write" not in (folder / "wchan").read_text():
                if driver.poll() is not None:
                    sys.exit(
                        f"{operation}: the driver ended before it printed its help"
                    )
                time.sleep(0.02)
            heap = next(
                line
                for line in (folder / "maps").read_text().splitlines()
                if line.endswith("[heap]")
            )
            start, end = (int(address, 16) for address in heap.split()[0].split("-"))
            with (folder / "mem").open("rb") as memory:
                memory.seek(start)
                return start, memory.read(end - start)
        finally:
            driver.kill()
            os.close(reader)
            os.close(writer)


def default_of(letter: str, name: str, start: int, heap: bytes) -> str:
    """Finds the entry of a std::map from letters to structures of a name, the letter again and a value."""

    def text_at(offset: int) -> str:
        address, length = struct.unpack_from("QQ", heap, offset)
        return (
            heap[address - start : address - start + length].decode("latin-1")
            if address >= start
            else ""
        )

    for length in re.finditer(re.escape(struct.pack("Q", len(name))), heap):
        offset = length.start() - 8
        if text_at(offset) == name and heap[offset - 8] == heap[
            offset + STRING_BYTES
        ] == ord(letter):
            return text_at(offset + STRING_BYTES + 8)
    sys.exit(f"--{name} is not in the driver's memory")


def main() -> None:
    for operation in operations():
        flags = re.findall(
            r"^\s+--(\w+(?:-\w\w+)*)\s*-(\S)\s",
            output_of(operation, "--help"),
            flags=re.MULTILINE,
        )
        if flags:
            heap = heap_at_help(operation)
            cells = [
                f"{letter}:{name}={default_of(letter, name, *heap)}"
                for name, letter in flags
                if name != "help"
            ]
            print(operation, *cells)


if __name__ == "__main__":
    main()

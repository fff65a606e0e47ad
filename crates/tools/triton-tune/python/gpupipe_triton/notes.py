"""Files by which the program's processes tell triton-tune what happened."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, Literal

from .hook import FOLDER


def write_whole(path: Path, content: Any) -> None:
    """Writes JSON so that a reader sees all of it or no file."""
    part = path.with_name(f".part-{os.getpid()}-{path.name}")
    part.write_text(json.dumps(content), encoding="utf-8")
    part.replace(path)


def note(
    kind: Literal["unreached", "pinned", "refused"], text: str, offered: str = ""
) -> None:
    """Leaves a note, which is shown once however many processes leave it."""
    content = {"kind": kind, "text": text, "offered": offered}
    name = hashlib.sha256(str(content).encode()).hexdigest()
    try:
        write_whole(Path(FOLDER, "notes", name), content)
    except OSError:
        pass  # A full disk must not end the program.

"""Packs an installed tree of gpupipe as a wheel, which has programs and no Python module.

pip and uv call `build_wheel` to build from source. `make dist` runs `wheel_backend.py TREE FOLDER [PLATFORM]`.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A wheel with this tag is for the machine that built it.
LOCAL_PLATFORM = f"linux_{platform.machine()}"


def manifest_value(key: str) -> str:
    """The first value of `key` in Cargo.toml that is given as text."""
    lines = (ROOT / "Cargo.toml").read_text(encoding="utf-8").splitlines()
    return next(line.split('"')[1] for line in lines if line.startswith(f'{key} = "'))


def metadata() -> str:
    return (
        f"Metadata-Version: 2.4\nName: gpupipe\nVersion: {manifest_value('version')}\n"
        f"Summary: {manifest_value('description')}\nLicense-Expression: {manifest_value('license')}\n"
        f"Description-Content-Type: text/markdown\n\n{(ROOT / 'README.md').read_text(encoding='utf-8')}"
    )


def pack(tree: Path, folder: Path, tag: str = LOCAL_PLATFORM) -> str:
    """Writes the wheel into `folder` and returns its name. `bin` goes to the environment's, and the rest beside that."""
    stem = f"gpupipe-{manifest_value('version')}"
    name = f"{stem}-py3-none-{tag}.whl"
    # A local wheel is unpacked at once, so its size matters less than the wait.
    level = 1 if tag == LOCAL_PLATFORM else 9
    listing = io.StringIO()
    record = csv.writer(listing, lineterminator="\n")
    with zipfile.ZipFile(folder / name, "w") as wheel:

        def add(path: str, content: bytes, is_program: bool = False) -> None:
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, level)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest())
            record.writerow(
                [path, f"sha256={digest.decode().rstrip('=')}", len(content)]
            )

        for source, place in (
            ("bin", "scripts"),
            ("libexec", "data/libexec"),
            ("share", "data/share"),
        ):
            for file in sorted((tree / source).rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    path = f"{stem}.data/{place}/{file.relative_to(tree / source)}"
                    add(path, file.read_bytes(), os.access(file, os.X_OK))
        description = f"Wheel-Version: 1.0\nGenerator: gpupipe\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n"
        add(f"{stem}.dist-info/METADATA", metadata().encode())
        add(f"{stem}.dist-info/WHEEL", description.encode())
        record.writerow([f"{stem}.dist-info/RECORD", "", ""])
        add(f"{stem}.dist-info/RECORD", listing.getvalue().encode())
    return name


def build_wheel(
    wheel_directory: str,
    config_settings: object = None,
    metadata_directory: object = None,
) -> str:
    if not shutil.which("cargo") or not shutil.which("make"):
        sys.exit(
            "gpupipe: building from source needs Rust, make and a C++ compiler; a ready wheel needs none"
        )
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(
            ["make", "install", f"PREFIX={tree}", "DESTDIR="], cwd=ROOT, check=True
        )
        return pack(Path(tree), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the files that git tracks, as they are in the working tree."""
    stem = f"gpupipe-{manifest_value('version')}"
    listing = subprocess.run(
        ["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=False
    )
    if not listing.stdout:
        sys.exit("gpupipe: a source archive can be made only from a git checkout")
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for name in listing.stdout.rstrip("\0").split("\0"):
            archive.add(ROOT / name, f"{stem}/{name}", recursive=False)
        entry, content = tarfile.TarInfo(f"{stem}/PKG-INFO"), metadata().encode()
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return f"{stem}.tar.gz"


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])

"""Prints a short hash of the names and contents of files and folders: content_hash.py PATH..."""

import hashlib
import sys
from pathlib import Path


def content_hash(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(file for path in paths for file in [path, *path.rglob("*")]):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(f"{file}\0{hashlib.sha256(file.read_bytes()).hexdigest()}".encode())
    return digest.hexdigest()[:12]


if __name__ == "__main__":
    print(content_hash([Path(argument) for argument in sys.argv[1:]]))

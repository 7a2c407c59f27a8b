"""Finds the captures that an expected.json names, which may be stored compressed."""
import pathlib
import subprocess


def stored_path(path: pathlib.Path) -> pathlib.Path:
    """`path` itself, or else the same with .zst added."""
    compressed = path.with_name(path.name + ".zst")
    return compressed if compressed.exists() and not path.exists() else path


def plain_name(path: pathlib.Path) -> str:
    return path.name.removesuffix(".zst")


def plain_bytes(path: pathlib.Path) -> bytes:
    path = stored_path(path)
    if path.suffix != ".zst":
        return path.read_bytes()
    return subprocess.run(["zstd", "-dc", "--", path], capture_output=True, check=True).stdout

"""Names a fault, and keeps the inputs that a peer offers as showing one."""

import ast
import os
import traceback
from pathlib import Path

Input = str | bytes
LOG = "inputs.log"


def fault_of(error: BaseException) -> tuple[str, str]:
    """Its type, and the innermost line of an installed package."""
    if isinstance(error, RecursionError | MemoryError):
        return type(error).__name__, ""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        _, is_installed, file = frame.f_code.co_filename.partition("/site-packages/")
        if is_installed and not file.startswith("atheris/"):
            place = f"{file}:{line}"
    return type(error).__name__, place


def append(value: Input) -> None:
    """Unbuffered, since a peer may be killed."""
    log = os.open(LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(log, f"{value!a}\n".encode())
    os.close(log)


def read(folder: Path) -> list[Input]:
    log = folder / LOG
    return [*map(ast.literal_eval, log.read_text().splitlines())] if log.exists() else []

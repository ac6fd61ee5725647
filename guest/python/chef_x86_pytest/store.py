"""The stored tests of one class: a JSON file beside its test file, with one test on each line."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chef._recorded import parse_test

from .settings import Trouble

FORMAT = 1


@dataclass(frozen=True)
class Stored:
    # As in a run folder's tests.jsonl.
    inputs: dict[str, Any]
    # What went wrong when it was found, if it is a finding.
    finding: str | None = None
    # Whether it would end the process that runs it, or never end.
    isolate: bool = False

    @property
    def key(self) -> str:
        return json.dumps(self.inputs, sort_keys=True)

    @property
    def name(self) -> str:
        """It stays the same as other tests come and go."""
        digest = hashlib.sha256(self.key.encode()).hexdigest()[:8]
        return f"finding-{digest}" if self.finding else f"stored-{digest}"

    def values(self) -> dict[str, object]:
        return parse_test(json.dumps({"id": 0, "test": "", "inputs": self.inputs}).encode()).inputs

    def shown(self) -> list[str]:
        lines = [printable(f"{name} = {value!r}") for name, value in self.values().items()]
        return lines or ["no input"]


def printable(text: str) -> str:
    """One line that cannot move the cursor or reorder its neighbours."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def file_of(test_file: Path, class_name: str) -> Path:
    return test_file.with_name(f"{test_file.stem}.{class_name}.chef.json")


def load(file: Path) -> list[Stored]:
    try:
        document = json.loads(file.read_bytes())
        if document["format"] != FORMAT:
            raise ValueError(
                f"its format is {document['format']!r}, and this version reads format {FORMAT}"
            )
        tests = [
            Stored(entry["inputs"], entry.get("finding"), bool(entry.get("isolate")))
            for entry in document["tests"]
        ]
        for test in tests:
            test.values()
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise Trouble(f"cannot read {file}: {error}") from None
    except (KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise Trouble(f"cannot read {file}: it is not a list of stored tests") from None
    return list({test.name: test for test in tests}.values())


def save(file: Path, tests: list[Stored]) -> None:
    def line(test: Stored) -> str:
        marks = {"finding": test.finding, "isolate": test.isolate}
        return json.dumps({"inputs": test.inputs} | {k: v for k, v in marks.items() if v})

    ordered = sorted(tests, key=lambda test: (not test.finding, test.key))
    lines = ",\n".join(f"  {line(test)}" for test in ordered)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_text(f'{{"format": {FORMAT}, "tests": [\n{lines}\n]}}\n')
        draft.replace(file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise Trouble(f"cannot write {file}: {error.strerror}") from None

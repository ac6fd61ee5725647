"""One target function as a goal for every tool, and the native judge of their inputs."""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

from drivers.domain import Domain
from harness.bench import TARGETS, output_of

# For chef-x86 and CrossHair, whose `cover` ignores contracts, hence the second test.
GOAL = '''\
from {module} import {name} as target


def goal(s: {type_name}) -> bool:
    """
    pre: {precondition}
    post: not __return__
    """
    if not {precondition}:
        return False
    try:
        {on_return}
    except Exception as error:
        return {on_error}
    return False
'''

JUDGE = "import goal, pickle; print(goal.goal(pickle.loads(bytes.fromhex(input()))))"


@dataclass
class Case:
    module: str
    name: str
    length: int
    # The goal is this exception, or a true result; with neither there is none, only paths.
    wanted_error: str | None = None
    wants_true: bool = False
    kind: str = "ascii"

    @property
    def domain(self) -> Domain:
        return Domain(self.kind, self.length)

    def write_goal(self, folder: Path) -> None:
        on_error = f"type(error).__name__ == {self.wanted_error!r}"
        text = GOAL.format(
            **vars(self),
            type_name=self.domain.type_name,
            precondition=self.domain.precondition(),
            on_return="return bool(target(s))" if self.wants_true else "target(s)",
            on_error=on_error if self.wanted_error else "False",
        )
        (folder / "goal.py").write_text(text)

    def is_solved_by(self, value: object, folder: Path) -> bool:
        """Each input gets a fresh process, as targets may keep state."""
        judge = f"import sys; sys.path.append({str(TARGETS)!r}); {JUDGE}"
        given = pickle.dumps(value).hex()
        return output_of([sys.executable, "-Bc", judge], given, folder) == "True\n"

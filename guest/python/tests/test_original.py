"""Scripts for the original Chef, in replay and by themselves."""

import subprocess
import sys

from tests.support import LIBRARY, ReplayCase

SIZED = """\
from chef import light
class T(light.SymbolicTest):
    def __init__(self, size=1):
        super().__init__()
        self.size = size
    def runTest(self):
        raise KeyError(self.getString('s', 'a' * self.size))
"""


class Light(ReplayCase):
    def test_the_class_gets_its_arguments_with_a_guard_or_without(self) -> None:
        for guard in "", "if __name__ == '__main__': ":
            self.write(f"{SIZED}{guard}light.runFromArgs(T, size=2)\n", {"s": "xy"})
            self.assertEqual(self.outcomes("message"), ["'xy'"])

    def test_only_the_class_that_is_passed_runs(self) -> None:
        self.write(f"{SIZED}class _U(T): pass\nlight.runFromArgs(_U)\n", {"s": "x"}, test="_U")
        self.assertEqual(self.outcomes("type"), ["KeyError"])
        self.write(f"{SIZED}class U(T): pass\nlight.runFromArgs(U)\n", {"s": "x"})
        self.assertEqual(self.setup_error(), "the script has no test named T")

    def test_by_itself_the_script_runs_on_the_defaults(self) -> None:
        for expected, status in ("()", 1), ("(KeyError,)", 0):
            self.write(f"{SIZED}    expected = {expected}\nlight.runFromArgs(T, size=2)\n")
            command = [sys.executable, "-B", str(self.script)]
            environment = {"PYTHONPATH": str(LIBRARY)}
            done = subprocess.run(command, env=environment, capture_output=True, check=False)
            self.assertEqual((done.returncode, b"'aa'" in done.stderr), (status, bool(status)))


class Symbex(ReplayCase):
    def test_inputs_and_an_end_that_cannot_be_caught(self) -> None:
        source = """
            status = chef.symbex.symint(0, 'n', 9, 0)
            text = chef.symbex.symsequence('', 's', 3)
            chef.symbex.assume(status != 5)
            try: chef.symbex.killstate(status, chef.symbex.concrete(text))
            finally: raise OSError
        """
        inputs = [{"n": n, "s": "why"} for n in (0, 3, 5, 10)]
        self.write(source, *inputs, test="probe")
        killed = {"type": "KilledState", "message": "why (status 3)", "location": "probe.py:6"}
        self.assertEqual(
            [result["outcome"] for result in self.replay()],
            [{"kind": "ok"}, {"kind": "exception", **killed}, *[{"kind": "assumption"}] * 2],
        )

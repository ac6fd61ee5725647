"""The probes of `chef-x86 interp check`. docs/interpreters.md says what each must do."""

import sys

from chef import SymbolicTest

# Replay on a twin of another version gives another message.
SURPRISE = f"surprise from Python {sys.version_info.major}.{sys.version_info.minor}"

# Many slots, but only two keys that an input could equal.
WORDS = ["left", "down", *(f"word {number}" for number in range(100))]
DICT = dict.fromkeys(WORDS)
SET = {word.encode() for word in WORDS}


class Branches(SymbolicTest):
    def runTest(self) -> None:
        number = self.getInt("number", 1000, 1002, 1000)
        if number == 1000:  # probe: branch
            self.way = "first"
        elif number == 1001:  # probe: branch
            self.way = "second"
        else:
            self.way = "third"


class Errors(SymbolicTest):
    expected = (KeyError,)

    def runTest(self) -> None:
        number = self.getInt("number", 1000, 1002, 1000)
        if number == 1001:
            raise KeyError("documented")
        if number == 1002:
            raise ValueError(SURPRISE)  # probe: error


class LateCode(SymbolicTest):
    def runTest(self) -> None:
        count = self.getInt("count", 0, 2, 0)
        source = "sum = 1 + len('')"
        # These take the addresses that the last one would have had, and run no bytecode.
        self.ballast = list(map(compile, [source] * count, ["<late>"] * 2, ["exec"] * 2))
        exec(compile(source, "<late>", "exec"), {})


class HotLoop(SymbolicTest):
    def runTest(self) -> None:
        rounds = 2 + 200 * self.getInt("is_long", 0, 1, 0)
        done = previous = 0
        for step in range(rounds):
            if done < 1000:
                done = step + previous - previous
            previous = done


class PointersToSmallInts(SymbolicTest):
    def runTest(self) -> None:
        self.kept = [self.getInt("number", 1000, 1200, 1000) - 1000]


class PointersToCharacters(SymbolicTest):
    def runTest(self) -> None:
        self.kept = [self.getString("text", "ab")[0]]


class HashesInDicts(SymbolicTest):
    def runTest(self) -> None:
        if self.getString("key", "????") in DICT:
            self.found = True


class HashesInSets(SymbolicTest):
    def runTest(self) -> None:
        if self.getBytes("key", b"????") in SET:
            self.found = True


class FastPathsInEquality(SymbolicTest):
    def runTest(self) -> None:
        if self.getString("word", "?" * 7) == "example":
            self.found = True


class FastPathsInSearch(SymbolicTest):
    def runTest(self) -> None:
        if "=>" in self.getString("line", "?" * 7):
            self.found = True

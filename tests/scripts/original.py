"""A script in the style of the original Chef."""

from chef import light, symbex


class RepeatTest(light.SymbolicTest):
    def __init__(self, word):
        self.word = word

    def runTest(self):
        word = symbex.symsequence("", "word", 2, 0)
        count = symbex.symint(0, "count", 9, 0)
        symbex.assume(count != 4)
        if word != self.word:
            symbex.killstate(0, "another word")
        if count > 8:
            symbex.killstate(2, "too many")


if __name__ == "__main__":
    light.runFromArgs(RepeatTest, word="ab")

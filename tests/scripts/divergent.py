"""Findings that the unpatched interpreter shares, and ones that it does not."""

import chef


class PatchedOnly(chef.SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0")
        if text == "!" and hash(text) == hash("?"):
            raise LookupError("a hash by length")


class PartlyReal(chef.SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0")
        if text == "!" or hash(text + "a") == hash(text + "b"):
            raise KeyError(text)


class Slow(chef.SymbolicTest):
    def runTest(self):
        if self.getString("text", "\0") == "s":
            for _ in range(100_000):
                pass


class Identity(chef.SymbolicTest):
    def runTest(self):
        letter, number = "-", 7
        if self.getString("text", "\0") is letter and self.getInt("number", 0) is number:
            raise ValueError("the caches are part of CPython")

"""Findings that the unpatched interpreter shares, and ones that it does not."""

import sys

import chef


class PatchedOnly(chef.SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0")
        if chef.is_symbolic(text) and text == "!":
            raise LookupError("only when explored")


class PartlyReal(chef.SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0")
        if text == "!" or chef.is_symbolic(text):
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


class Interning(chef.SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0\0")
        first = text[0]
        if sys.intern(text) is sys.intern("if") and first.lower() is not first.lower():
            raise ValueError("interned strings are one object, and others are not")


class Pair:
    def __init__(self, text):
        self.first, self.second = text

    def __eq__(self, other):
        return (self.first, self.second) == (other.first, other.second)

    def __hash__(self):
        return hash(self.first) ^ hash(self.second)


class OwnHash(chef.SymbolicTest):
    def runTest(self):
        if {"other": 1, Pair("ok"): 2}.get(Pair(self.getString("text", "\0\0"))):
            raise ValueError("found by equality")

"""Failures whose tracebacks are hard to word."""

import os
import sys

from chef import SymbolicTest


def look_up(key):
    try:
        return {}[key]
    except KeyError as error:
        raise ValueError("no such key\x1b[2J") from error


def ping():
    return pong()


def pong():
    return ping()


class Chained(SymbolicTest):
    def runTest(self):
        print("out\x1b]0;title\x07")
        os.write(2, b"err\xff\n")
        print("no line break", end="")
        look_up(self.getString("key", "\0"))


class Recursive(SymbolicTest):
    def runTest(self):
        ping()


class Treacherous(Exception):
    @property
    def __notes__(self):
        os.abort()


class AbortsWhenPrinted(SymbolicTest):
    def runTest(self):
        raise Treacherous


class Grouped(SymbolicTest):
    def runTest(self):
        sys.excepthook = sys.__excepthook__ = sys.stderr = None
        try:
            self.concretize(1) // 0
        except ZeroDivisionError as error:
            raise ExceptionGroup("several", [error]) from None

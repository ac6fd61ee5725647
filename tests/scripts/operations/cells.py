"""Turns goals into tests, each named for its cell in the table of docs/values.md."""

from dataclasses import dataclass

import chef


@dataclass(frozen=True, order=True)
class Point:
    x: int
    y: int

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def __getitem__(self, index):
        return (self.x, self.y)[index]

    def __iter__(self):
        yield self.x
        yield self.y

    def __index__(self):
        return self.x << 16 | self.y

    @property
    def is_diagonal(self):
        return self.x == self.y


# Each starts from zeros.
INPUTS = {
    "int": lambda test: test.getInt("value", 0),
    "Big int": lambda test: test.getInt("value", 0, 2**100, -(2**100)),
    "float": lambda test: test.getFloat("value", 0.0),
    "bool": lambda _: chef.symbolize([False] * 5, "value"),
    "str": lambda test: test.getString("value", "\0" * 3),
    "Unicode": lambda test: test.getString("value", "\0" * 2, ascii=False),
    "bytes": lambda test: test.getBytes("value", bytes(3)),
    "list, tuple": lambda _: chef.symbolize([0, (0, 0)], "value"),
    "dict": lambda _: chef.symbolize({"id": 0, "tag": "\0\0"}, "value"),
    "Class": lambda test: Point(*(test.getInt(name, 0, 0xFFFF, 0) for name in "xy")),
}


class Reached(BaseException):
    """The only outcome that is a finding."""


def make_tests(goals):
    """A test class for each goal, by its name."""
    return {
        f"{operation}/{kind}": _make_test(f"{operation}/{kind}", INPUTS[kind], goal)
        for kind, row in goals.items()
        for operation, goal in row.items()
    }


def _make_test(name, make_input, goal):
    def run(self):
        if goal(make_input(self)):
            raise Reached

    return type(name, (chef.SymbolicTest,), {"runTest": run, "expected": (Exception,)})


def through_file(content):
    mode, encoding = ("b", None) if isinstance(content, bytes) else ("", "utf-8")
    with open("scratch", f"w{mode}", encoding=encoding) as file:
        file.write(content)
    with open("scratch", f"r{mode}", encoding=encoding) as file:
        return file.read()


def raised(action):
    """The exception of `action`, or None."""
    try:
        action()
    except Exception as error:
        return error
    return None


def thrown(value):
    """The value, by way of an exception that is thrown into a generator."""

    def catch():
        try:
            yield
        except LookupError as error:
            yield error.args[0]

    catcher = catch()
    next(catcher)
    return catcher.throw(KeyError(value))

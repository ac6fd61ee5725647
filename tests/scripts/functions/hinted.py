"""Each function fails only on a value that its hints have to be followed to build."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import (
    TYPE_CHECKING,
    Annotated,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    Optional,
    TypedDict,
)

import chef

if TYPE_CHECKING:
    from decimal import Decimal


class Found(Exception):
    pass


def found_if(condition):
    if condition:
        raise Found


class Color(enum.Enum):
    RED = "r"
    GREEN = "g"
    BLUE = "b"


@dataclass
class Tree:
    size: int
    left: Tree | None = None

    def __post_init__(self):
        if self.size < 0:
            raise ValueError


class Pair(NamedTuple):
    flag: bool
    color: Color


class Row(TypedDict):
    key: bytes
    note: NotRequired[bool]


@dataclass
class Job:
    work: Callable[[], None]


Port = NewType("Port", int)


def scalars(text: str, data: bytes, number: int, real: float, *, flag: bool):
    found_if(flag and text == "é€" and data == b"\xff" and number == -(2**40) and real == 2.5)


def unions(value: int | str | None, other: Optional[Port]):  # noqa: UP045
    found_if(value == "no" and other == 8080)


def choices(mode: Literal["r", "w", 3], pair: Pair):
    found_if(mode == 3 and pair == (True, Color.BLUE))


def sequences(items: list[bool], point: tuple[int, bool]):
    found_if(items == [False, True] and point == (7, True))


def mappings(table: Mapping[str, tuple[bool, ...]]):
    found_if(table == {"k": (True,)})


def records(tree: Tree, row: Row, *rest: bool):
    found_if(tree == Tree(1, Tree(2)) and row == {"key": b"k", "note": True} and rest == (True,))


def limited(month: Annotated[int, SimpleNamespace(ge=1, lt=13)], seen: set[Color]):
    assert 1 <= month <= 12
    found_if(month == 12 and seen == {Color.RED, Color.BLUE})


def lazy(number: int) -> Iterator[int]:
    while True:
        yield number
        found_if(number == 5)


async def awaited(number: int):
    found_if(number == 5)


async def streamed(number: int):
    yield 1
    found_if(number == 5)


@contextlib.contextmanager
def entered(number: int):
    yield
    found_if(number == 5)


def mapped(number: int):
    return map(found_if, [number == 5])


def deferred(number: int):
    return awaited(number)


@dataclass
class Account:
    balance: int

    def pay(self, amount: int):
        found_if(self.balance == 5 and amount == 6)


@dataclass
class Ratio:
    parts: int
    log: Callable[[str], None] = print

    def __post_init__(self):
        if self.parts < 0:
            raise ValueError
        self.share = 12 // (self.parts - 3)


def takes_ratio(ratio: Ratio):
    assert ratio.parts >= 0


def skipping(log: Callable[[str], None] = print, price: Decimal | None = None, number: int = 0):
    found_if(number == 5)


def accented(text: str):
    chef.assume(not text.isascii())
    found_if(text == "é")


def unhinted(text, strict=False):
    found_if(text == "a")
    int(text)


def takes_callable(work: Callable[[int], int]): ...
def takes_job(jobs: list[Job]): ...
def takes_bare_list(items: list): ...
def takes_unknown(price: Decimal): ...

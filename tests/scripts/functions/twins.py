from dataclasses import dataclass


@dataclass
class Box:
    value: object


class Plain:
    def __init__(self, value):
        self.value = value


def absolute(n: int):
    return [Plain(abs(n)), float("nan")]


def by_cases(n):
    return [Plain(n if n > 0 else -n), float("nan")]


def wrapping(n):
    return by_cases(n if n != -(2**31) else 0)


def boxed(n: int):
    return Box(n)


def boxed_as_float(n):
    return Box(1.0 if n == 1 else n)


def first(items: list[bool]):
    return items[0]


def first_popped(items):
    return items.pop(0)


def first_or_none(items):
    return items[0] if items else None


def first_by_key(items):
    return dict(enumerate(items))[0]


def torn(n: int):
    yield n
    raise ValueError


def torn_otherwise(n):
    yield 2 if n == 1 else n
    raise ValueError

"""Makes the same random calls on Atheris's `FuzzedDataProvider` and on ours."""

import random
import sys

import atheris

from chef import _provider

rng = random.Random(1)


def count():
    return rng.choice([0, 1, 2, 3, 5, 8, 9, 20])


def size():
    return rng.choice([count(), count(), sys.maxsize, 2**62, atheris.ALL_REMAINING])


def ints():
    low = rng.randint(-300, 300)
    return low, low + rng.getrandbits(rng.choice([0, 1, 8, 9, 16, 33, 63, 64, 65, 100]))


def floats():
    return sorted(rng.choices([-sys.float_info.max, -1e308, -2.5, 0, 7, 1e308], k=2))


ARGUMENTS = {
    "ConsumeBytes ConsumeInt ConsumeUInt": lambda: [size()],
    "ConsumeString ConsumeUnicode ConsumeUnicodeNoSurrogates": lambda: [size()],
    "ConsumeBool ConsumeFloat ConsumeRegularFloat ConsumeProbability": lambda: [],
    "buffer remaining_bytes": lambda: [],
    "ConsumeFloatList ConsumeRegularFloatList ConsumeProbabilityList": lambda: [count() % 3],
    "ConsumeIntInRange": ints,
    "ConsumeFloatInRange": floats,
    "ConsumeIntList": lambda: [count() % 3, count()],
    "ConsumeIntListInRange": lambda: [count() % 3, *ints()],
    "ConsumeFloatListInRange": lambda: [count() % 3, *floats()],
    "PickValueInList": lambda: [list(range(rng.choice([1, 2, 255, 256, 257, 300])))],
}
CALLS = {name: make for names, make in ARGUMENTS.items() for name in names.split()}
assert set(CALLS) == {name for name in dir(atheris.FuzzedDataProvider) if name[0] != "_"}

for _ in range(20_000):
    common = rng.choices(b"\0\1\2\4\x0a\x0b\x10\x1f\xd8\xdf\xff", k=rng.randrange(40))
    data = bytes(rng.choice([byte, rng.randrange(256)]) for byte in common)
    sides = atheris.FuzzedDataProvider(data), _provider.FuzzedDataProvider(data)
    for name in rng.choices(list(CALLS), k=4):
        arguments = CALLS[name]()
        theirs, ours = (ascii((getattr(it, name)(*arguments), it.buffer())) for it in sides)
        assert theirs == ours, (data, name, arguments, theirs, ours)
print("the same")

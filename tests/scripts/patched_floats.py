"""What the patches compute for symbolic floats, against what CPython's own code does for the same
values. It is for --concolic, which keeps each value as it is given.
"""

import math
import random
import struct

from chef import symbolize


def looks(x):
    texts = [repr(x), f"{x:.2f}", f"{x:.6g}", float(repr(x)).hex()]
    wholes = [math.floor(x), math.ceil(x), round(x), x.as_integer_ratio()]
    return texts, wholes, struct.pack("3d", *math.modf(x), x // 1)


chance = random.Random(1)
edges = [0.0, 0.125, 0.285, 1.005, 2.5, 2.675, 12.375, 1e15, 2.0**52 - 0.5, 1e23, 5e-324]
shorts = [round(chance.uniform(0, 1000), 3) for _ in range(15)]
longs = [math.ldexp(chance.random(), chance.randint(-70, 70)) for _ in range(15)]
for number, size in enumerate(edges + shorts + longs):
    value = size * (-1) ** number
    assert looks(symbolize(value, f"x{number}")) == looks(value), value

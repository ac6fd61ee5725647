"""Mixed work for the `exec` benchmark: calls, objects, text, and the common C modules.

usage: workload.py ROUNDS   (prints a checksum of every result)
"""

import csv
import dataclasses
import decimal
import heapq
import html.parser
import io
import json
import math
import random
import re
import struct
import sys
import zlib
from collections import Counter

WORD = re.compile(r"(\w+?)(ing|ed|s)?\b")


@dataclasses.dataclass(order=True)
class Order:
    price: float
    name: str
    count: int


class TagCounter(html.parser.HTMLParser):
    tags = 0

    def handle_starttag(self, tag, attrs):
        self.tags += 1 + len(attrs)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def primes(limit):
    found = []
    for number in range(2, limit):
        if all(number % prime for prime in found[:20]):
            found.append(number)
    return found


def results(rng):
    words = ["".join(rng.choices("deginrst", k=rng.randint(2, 9))) for _ in range(600)]
    orders = [Order(rng.random() * 100, word, rng.randrange(1000)) for word in words]
    text = " ".join(words)
    yield fibonacci(19), primes(2500)[-1]
    yield Counter(match[1] for match in WORD.finditer(text)).most_common(5)
    yield json.loads(json.dumps([vars(order) for order in orders]))[-1]
    yield heapq.nsmallest(10, orders), sorted(words, key=str.upper)[:10]
    yield f"{sum(math.sqrt(order.price) * order.count for order in orders):.6f}"
    yield sum(decimal.Decimal(f"{order.price:.2f}") * order.count for order in orders)
    yield pow(rng.getrandbits(512), 65537, 2**521 - 1)
    yield len(zlib.compress(b"".join(struct.pack("<dI", o.price, o.count) for o in orders)))

    table = io.StringIO()
    csv.writer(table).writerows((order.name, order.count) for order in orders)
    yield list(csv.reader(table.getvalue().splitlines()))[-1]
    parser = TagCounter()
    parser.feed("".join(f'<a href="/{word}">{word.title()}</a>' for word in words[:200]))
    yield parser.tags


def main(rounds):
    rng, checksum = random.Random(1), 0
    for _ in range(rounds):
        for result in results(rng):
            checksum = zlib.crc32(repr(result).encode(), checksum)
    print(checksum)


if __name__ == "__main__":
    main(int(sys.argv[1]))

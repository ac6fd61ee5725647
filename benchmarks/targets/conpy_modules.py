"""Work for the ten modules of the Conpy paper's table 1, as its section 5.2 describes it.

Each function takes `mark`, which makes a value symbolic or leaves it alone, and a number of rounds.
Every round marks its values afresh, as in the paper.
"""

import bisect
import calendar
import heapq
import imghdr
import mimetypes
import random
import re
import sndhdr
from html.parser import HTMLParser
from urllib.parse import urlparse

PAGE = "<html><head><title>Menu</title></head><body><h1>Soup &amp; bread</h1></body></html>"
IMAGES = {
    "a.png": b"\x89PNG\r\n\x1a\n",
    "b.gif": b"GIF89a",
    "c.bmp": b"BM",
    "d.txt": b"plain words",
}
SOUNDS = {
    "e.au": b".snd" + b"".join(word.to_bytes(4, "big") for word in (24, 488, 1, 8000, 1)),
    "f.svx": b"FORM\0\0\0\0" + b"8SVX",
    "g.txt": b"plain words",
}
NUMBERS = []


def prepare():
    """Comes before the timed part, in an empty working folder."""
    random.seed(1)
    NUMBERS.extend(random.randrange(1_000_000) for _ in range(10_000))
    mimetypes.init([])
    for name, start in (IMAGES | SOUNDS).items():
        with open(name, "wb") as file:
            file.write(start.ljust(512, b"."))


def heap_sort(mark, rounds):
    heap = []
    for number in mark(NUMBERS[:rounds]):
        heapq.heappush(heap, number)
    return [heapq.heappop(heap) for _ in range(rounds)]


def months(mark, rounds):
    for month in range(rounds):
        calendar.monthcalendar(mark(1000 + month // 12), mark(1 + month % 12))


def draws(mark, rounds):
    for limit in range(1, 1 + rounds):
        random.randrange(mark(limit))


def insertions(mark, rounds):
    ordered = []
    for number in NUMBERS[:rounds]:
        number = mark(number)
        bisect.bisect(ordered, number)
        bisect.insort(ordered, number)


def pages(mark, rounds):
    for _ in range(rounds):
        HTMLParser().feed(mark(PAGE))


def searches(mark, rounds):
    for _ in range(rounds):
        re.search(mark("(?<=ab)c+d"), mark("xxabccd"))


def types(mark, rounds):
    for _ in range(rounds):
        mimetypes.guess_type(mark("notes/menu.html"))
        mimetypes.guess_extension(mark("image/png"))


def urls(mark, rounds):
    for _ in range(rounds):
        urlparse(mark("http://www.example.org/menu/a.html"))


def images(mark, rounds):
    for name in [*IMAGES] * rounds:
        with open(name, "rb") as file:
            imghdr.what(None, mark(file.read(32)))


def sounds(mark, rounds):
    for name in [*SOUNDS] * rounds:
        with open(name, "rb") as file:
            head = mark(file.read(512))
            any(test(head, file) for test in sndhdr.tests)


# The work, the paper's rounds and its overhead, and the rounds of a short path.
MODULES = {
    "heapq": (heap_sort, 10_000, 46, 10),
    "calendar": (months, 24_000, 5.1, 1),
    "random": (draws, 10_000, 2.7, 1),
    "bisect": (insertions, 10_000, 4.1, 10),
    "html.parser": (pages, 1000, 12.1, 1),
    "re": (searches, 10_000, 5.1, 1),
    "mimetypes": (types, 1000, 6.4, 1),
    "urllib.parse": (urls, 5000, 27.6, 1),
    "imghdr": (images, 1000, 0.8, 1),
    "sndhdr": (sounds, 100, 2.9, 1),
}

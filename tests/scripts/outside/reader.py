"""Reads one of each outside input, and fails if all have the right first byte."""

import os
import sys

if __name__ == "__main__":
    if sys.argv[1][:1] != "A":
        sys.exit(3)
    if os.environ["CHEF_WORD"][0] != "E":
        sys.exit("wrong word")
    if sys.stdin.buffer.read(1) != b"S":
        sys.exit(4)
    with open("data.txt", "rb") as data:
        if data.read(1) == b"F":
            raise KeyError("all four")

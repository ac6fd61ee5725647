"""Makes the interpreter read much, before and after its one input."""

import argparse
import linecache
import os
import sys
import traceback

parser = argparse.ArgumentParser()
parser.parse_args()
answer = sys.stdin.buffer.read(1)

import mimetypes  # noqa: E402

import neighbour  # noqa: E402

"é".encode("cp1252")
mimetypes.guess_type("a.html")
os.path.expanduser("~")
traceback.format_stack()
assert linecache.getline(neighbour.__file__, 1).startswith("WORD")
assert os.environ.get("CHEF_UNSET") is None and "CHEF_SECRET" in list(os.environ)
with open("large.txt", "rb") as stream:
    stream.read(1)
sys.exit(answer == neighbour.WORD)

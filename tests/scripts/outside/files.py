"""Uses data.txt in every way, and changes the files around it. Each path must see it all afresh."""

import mmap
import os
import shutil
import tempfile

with open("data.txt", "rb") as stream:
    first = stream.read()
    stream.seek(1)
    assert stream.read(1)[0] == first[1]
    with mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[2] == first[2]
with open("link.txt", "r+b") as stream:
    stream.write(b"#")
with open(os.path.abspath("data.txt"), "rb") as stream:
    assert stream.read() == b"#" + first[1:]

with open("log.txt", "a") as stream:
    stream.write("more")
with open("emptied.txt", "w+") as stream:
    assert stream.read() == ""
os.chmod("kept.txt", 0o600)
os.rename("kept.txt", "moved.txt")
assert not os.path.exists("kept.txt") and os.path.getsize("moved.txt") == 4
os.makedirs("new/deep")
os.chdir("new/deep")
with open("../../made.txt", "x"):
    assert os.path.exists("../deep/../../made.txt")
os.chdir("../..")
shutil.rmtree("folder")
assert not os.path.exists("folder/inner.txt")
with tempfile.TemporaryFile() as stream:
    stream.write(b"scratch")
os.unlink("data.txt")
if first[1] == 0xFF:
    raise KeyError("no text")

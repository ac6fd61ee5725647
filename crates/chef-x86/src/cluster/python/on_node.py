"""What runs on a node: it keeps a cache of files by their hashes, and starts the engine.

Ray carries this module there, so a node needs nothing but Ray.
"""

import fcntl
import hashlib
import os
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import ray

LENGTH = "<Q"
LONGEST_COMPLAINT = 400
# With this status the engine has written the folder of a cell that has failed.
FAILED_CELL = 1

# By SHA-256: a reference that Ray fetches only when it is asked to.
Objects = dict[str, Any]


@dataclass
class Kit:
    """The driver's engine and solver by their hashes, and the engine's `--version`."""

    engine: str
    z3: str
    version: str


@dataclass
class Reply:
    node: str = field(default_factory=lambda: ray.get_runtime_context().get_node_id())
    fetched: int = 0
    payload: bytes = b""
    # Why the node can do no work at all.
    refusal: str = ""
    # Why this piece has failed.
    failure: str = ""
    # Whether the payload records a failure, for which the node may be to blame.
    is_flawed: bool = False


class Refusal(Exception):
    pass


def cache() -> Path:
    """As the engine finds it."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CHEF_X86_CACHE") or caches / "chef-x86").absolute() / "cluster"


def fetch(objects: Objects) -> int:
    """Returns how many bytes the node lacked. Its workers take turns, so each comes once."""
    if not objects:
        return 0
    folder = cache() / "objects"
    folder.mkdir(parents=True, exist_ok=True)

    def is_whole(digest: str) -> bool:
        file = folder / digest
        return file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == digest

    if not (missing := [digest for digest in objects if not is_whole(digest)]):
        return 0
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        missing = [digest for digest in missing if not is_whole(digest)]
        contents = ray.get([objects[digest] for digest in missing])
        for digest, content in zip(missing, contents, strict=True):
            draft = folder / ".draft"
            draft.write_bytes(content)
            draft.chmod(0o755)
            draft.replace(folder / digest)
    return sum(map(len, contents))


def complaint(output: bytes, status: int) -> str:
    words = " ".join(output.decode(errors="replace").split()).removeprefix("error: ")
    ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return words[:LONGEST_COMPLAINT] or f"the engine {ending}"


def start(kit: Kit, objects: Objects, job: str, log: IO[bytes], reply: Reply) -> Any:
    """Starts the driver's engine, or the one that the node names, if that is the same version."""
    own = os.environ.get("CHEF_X86_ENGINE")
    engine = own or str(cache() / "objects" / kit.engine)
    which = f"its engine {own}" if own else "the driver's engine"
    try:
        wanted = {name: ref for name, ref in objects.items() if not own or name != kit.engine}
        reply.fetched = fetch(wanted)
    except OSError as error:
        raise Refusal(f"it cannot write its cache: {error}") from None
    try:
        asked = subprocess.run([engine, "--version"], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise Refusal(f"it cannot run {which}: {error.strerror}") from None
    if asked.returncode != 0:
        raise Refusal(f"it cannot run {which}: {complaint(asked.stderr, asked.returncode)}")
    version = asked.stdout.decode(errors="replace").strip()[:LONGEST_COMPLAINT]
    if version != kit.version:
        raise Refusal(f"{which} is {version}, and the driver's is {kit.version}")
    return subprocess.Popen(
        [engine, "node", job, cache()],
        env=os.environ | {"CHEF_X86_Z3": str(cache() / "objects" / kit.z3)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
    )


class Shard:
    """One worker of a search. Its process lasts from call to call, with its guest and its code."""

    def __init__(self, kit: Kit) -> None:
        self.kit = kit
        self.process: Any = None
        self.log: Any = None

    def node(self) -> str:
        return Reply().node

    def call(self, objects: Objects, request: bytes) -> Reply:
        reply = Reply()
        try:
            if self.process is None:
                self.log = tempfile.TemporaryFile()  # noqa: SIM115
                self.process = start(self.kit, objects, "shard", self.log, reply)
            else:
                reply.fetched = fetch(objects)
            self.process.stdin.write(struct.pack(LENGTH, len(request)) + request)
            self.process.stdin.flush()
            (length,) = struct.unpack(LENGTH, self.process.stdout.read(struct.calcsize(LENGTH)))
            reply.payload = self.process.stdout.read(length)
            if len(reply.payload) < length:
                raise BrokenPipeError
        except Refusal as refusal:
            reply.refusal = str(refusal)
        except (BrokenPipeError, struct.error):
            status = self.process.wait()
            self.log.seek(0)
            reply.failure = complaint(self.log.read(), status)
        return reply


def cell(kit: Kit, objects: Objects, errand: bytes) -> Reply:
    """One cell of a portfolio. It raises a failure, so that Ray tries again."""
    reply = Reply()
    with tempfile.TemporaryFile() as log:
        try:
            process = start(kit, objects, "cell", log, reply)
        except Refusal as refusal:
            reply.refusal = str(refusal)
            return reply
        reply.payload, _ = process.communicate(errand)
        reply.is_flawed = process.returncode == FAILED_CELL and bool(reply.payload)
        if process.returncode != 0 and not reply.is_flawed:
            log.seek(0)
            raise ChildProcessError(reply.node, complaint(log.read(), process.returncode))
    return reply

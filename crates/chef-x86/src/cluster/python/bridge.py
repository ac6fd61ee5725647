"""Lets the driver use Ray, which has no Rust interface.

The two trade frames over this process's standard streams, each a JSON header and a payload. When
its input ends, however the driver has, it leaves the cluster and so ends all its work there.
"""

import asyncio
import json
import os
import queue
import signal
import struct
import sys
import threading
from typing import Any

import joining

LENGTH = struct.Struct("<Q")
# For leaving in order.
GRACE_SECONDS = 10

Header = dict[str, Any]
Frame = tuple[Header, bytes]


class Pipes:
    def __init__(self) -> None:
        # Ray's own processes must neither read, write nor hold them.
        self.input, self.output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.frames: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        threading.Thread(target=self.listen, daemon=True).start()

    def read(self) -> bytes:
        (length,) = LENGTH.unpack(self.input.read(LENGTH.size))
        return self.input.read(length)

    def listen(self) -> None:
        try:
            while True:
                self.frames.put((json.loads(self.read()), self.read()))
        except (struct.error, ValueError):
            signal.alarm(GRACE_SECONDS)
            self.frames.put(None)

    def send(self, header: Header, payload: bytes = b"") -> None:
        try:
            for part in (json.dumps(header).encode(), payload):
                self.output.write(LENGTH.pack(len(part)))
                self.output.write(part)
            self.output.flush()
        except BrokenPipeError:
            pass


async def serve(pipes: Pipes, settings: Header) -> None:
    from on_node import Kit
    from placing import Hopeless, Placer

    kit = Kit(**settings["kit"])
    placer = Placer(kit, settings["memory"], lambda text: pipes.send({"note": text}))

    async def answer(header: Header, payload: bytes) -> None:
        try:
            if "shard" in header:
                number, is_working = header["shard"], header["is_working"]
                reply = await placer.shard(number, is_working, header["needs"], payload)
            else:
                reply = await placer.cell(header["needs"], payload)
        except joining.Unusable as error:
            return pipes.send({"unusable": str(error)})
        except Exception as error:
            return pipes.send({"hopeless": str(error) if type(error) is Hopeless else repr(error)})
        origin = {"id": header["id"], "node": placer.name(reply.node), "fetched": reply.fetched}
        return pipes.send(origin | {"failure": reply.failure}, reply.payload)

    pipes.send({"id": 0, "room": sum(placer.room().values())})
    # The loop itself keeps no task alive.
    answering = {asyncio.create_task(placer.watch())}
    while frame := await asyncio.to_thread(pipes.frames.get):
        if "put" in frame[0]:
            placer.put(frame[0]["put"], frame[1])
        else:
            task = asyncio.create_task(answer(*frame))
            answering.add(task)
            task.add_done_callback(answering.discard)


def main() -> None:
    pipes, settings = Pipes(), json.loads(sys.argv[1])
    try:
        with joining.cluster(settings["address"], settings["local_cpus"], settings["memory"]):
            asyncio.run(serve(pipes, settings))
    except joining.Unusable as error:
        pipes.send({"unusable": str(error)})
    # The thread that listens would hold an orderly exit up.
    os._exit(0)


if __name__ == "__main__":
    main()

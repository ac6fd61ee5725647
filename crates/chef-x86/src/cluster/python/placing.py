"""Hands the driver's work to Ray, and keeps it from the nodes that cannot do it."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import on_node
import ray
from joining import Unusable
from on_node import Kit, Objects, Reply

# A node gets no more work once one shard has failed there this often in a row, or this many cells
# that then finished elsewhere.
MOST_FAILURES = 3
# A shard that has explored for this long has worked, however it ends.
OLD_SECONDS = 30
PATIENCE_SECONDS = 15
CELL_RETRIES = 3


class Hopeless(Exception):
    """Work keeps failing wherever it goes."""


@dataclass
class Seat:
    actor: Any
    # Once Ray has placed it.
    node: str = ""
    # Once its guest has started.
    began: float = math.inf


def first_line(error: BaseException) -> str:
    if "node has died" in str(error) or isinstance(error, ray.exceptions.NodeDiedError):
        return "its node has died"
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


class Placer:
    def __init__(self, kit: Kit, memory: int, note: Callable[[str], None]) -> None:
        ray.cloudpickle.register_pickle_by_value(on_node)
        self.shard_class, self.cell_function = ray.remote(on_node.Shard), ray.remote(on_node.cell)
        self.kit, self.memory, self.note = kit, memory, note
        self.objects: Objects = {}
        self.seats: dict[int, Seat] = {}
        self.names: dict[str, str] = {}
        # By node: why.
        self.barred: dict[str, str] = {}
        self.failures: Counter[tuple[int, str]] = Counter()
        self.failed_cells: Counter[str] = Counter()
        self.has_refused_all = True
        self.has_told_of_waiting = False

    def room(self) -> dict[str, int]:
        """By node: for how many workers, if it has any."""
        room = {}
        for node in ray.nodes():
            identity, has = node["NodeID"], node["Resources"]
            self.names[identity] = f"{node['NodeName']} ({identity[:8]})"
            workers = int(min(has.get("CPU", 0), has.get("memory", 0) // self.memory))
            if node["Alive"] and workers:
                room[identity] = workers
        return room

    def name(self, node: str) -> str:
        if node and node not in self.names:
            self.room()
        return self.names.get(node, node)

    def put(self, digest: str, content: bytes) -> None:
        self.objects[digest] = ray.put(content)

    def needs(self, digests: list[str]) -> Objects:
        return {digest: self.objects[digest] for digest in digests}

    def demand(self, *avoided: str) -> dict[str, object]:
        demand: dict[str, object] = {"num_cpus": 1, "memory": self.memory}
        if nodes := ",".join([*self.barred, *avoided]):
            demand["label_selector"] = {"ray.io/node-id": f"!in({nodes})"}
        return demand

    def has_room(self, *avoided: str) -> bool:
        return bool(self.room().keys() - {*self.barred, *avoided})

    async def watch(self) -> None:
        """Ray keeps work waiting without a word."""
        if ray.available_resources().get("CPU", 0) < 1:
            self.tell_of_waiting()
        while self.has_room():
            await asyncio.sleep(PATIENCE_SECONDS)
        self.tell_of_waiting()

    def tell_of_waiting(self) -> None:
        if not self.has_told_of_waiting:
            self.has_told_of_waiting = True
            self.note(f"waiting for a node with a free CPU and {self.memory >> 20} MiB of memory")

    def bar(self, node: str, reason: str) -> None:
        is_news = node not in self.barred
        self.barred.setdefault(node, f"node {self.name(node)} {reason}")
        room = self.room()
        if room and room.keys() <= self.barred.keys():
            reasons = "".join(f"\n  {self.barred[node]}" for node in room)
            kind = Unusable if self.has_refused_all else Hopeless
            raise kind(f"no node of the cluster can do the work:{reasons}")
        if is_news:
            self.note(f"{self.barred[node]}; going on without it")

    async def shard(
        self, number: int, is_working: bool, digests: list[str], request: bytes
    ) -> Reply:
        """After a failure, the next request goes to a new shard."""
        while True:
            if number not in self.seats:
                actor = self.shard_class.options(**self.demand()).remote(self.kit)
                self.seats[number] = Seat(actor)
            seat = self.seats[number]
            if is_working:
                seat.began = min(seat.began, time.monotonic())
            try:
                reply = await self.call(seat, digests, request)
            except ray.exceptions.RayError as error:
                reply = Reply(seat.node, failure=first_line(getattr(error, "cause", None) or error))
            if seat.node:
                del self.failures[number, ""]
            if reply.refusal or reply.failure:
                ray.kill(self.seats.pop(number).actor)
            if reply.failure:
                self.count_failure(number, seat, reply.failure)
            if not reply.refusal:
                return reply
            self.bar(reply.node, f"is refused: {reply.refusal}")

    async def call(self, seat: Seat, digests: list[str], request: bytes) -> Reply:
        if not seat.node:
            timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self.tell_of_waiting)
            try:
                seat.node = await seat.actor.node.remote()
            finally:
                timer.cancel()
            digests = [*digests, self.kit.engine, self.kit.z3]
        reply: Reply = await seat.actor.call.remote(self.needs(digests), request)
        return reply

    def count_failure(self, number: int, seat: Seat, cause: str) -> None:
        key = number, seat.node
        is_young = time.monotonic() < seat.began + OLD_SECONDS
        self.failures[key] = self.failures[key] + 1 if is_young else 0
        if self.failures[key] < MOST_FAILURES:
            return
        reason = f"has failed {MOST_FAILURES} times in a row: {cause}"
        if seat.node:
            self.has_refused_all = False
            self.bar(seat.node, reason)
        elif not any(other.node for other in self.seats.values()):
            raise Hopeless(f"starting a worker {reason}")

    async def cell(self, digests: list[str], errand: bytes) -> Reply:
        """A node that fails at once is always free, and would get nearly every cell."""
        first = await self.try_cell(digests, errand)
        if not (first.failure or first.is_flawed):
            del self.failed_cells[first.node]
            return first
        if not first.node or not self.has_room(first.node):
            return first
        second = await self.try_cell(digests, errand, first.node)
        if second.refusal:
            return first
        if not (second.failure or second.is_flawed):
            self.failed_cells[first.node] += 1
            if self.failed_cells[first.node] >= MOST_FAILURES:
                self.has_refused_all = False
                self.bar(first.node, f"has failed {MOST_FAILURES} cells that others then finished")
        return second

    async def try_cell(self, digests: list[str], errand: bytes, *avoided: str) -> Reply:
        """Returns a refusal only if there are no nodes left but the `avoided`."""
        needs = self.needs([*digests, self.kit.engine, self.kit.z3])
        retries = {"max_retries": CELL_RETRIES, "retry_exceptions": [ChildProcessError]}
        while True:
            task = self.cell_function.options(**self.demand(*avoided), **retries)
            try:
                reply: Reply = await task.remote(self.kit, needs, errand)
            except ray.exceptions.RayError as error:
                cause: Any = getattr(error, "cause", None) or error
                if not isinstance(cause, ChildProcessError):
                    return Reply("", failure=f"Ray has given its task up: {first_line(cause)}")
                node, complaint = cause.args
                tries = f"{CELL_RETRIES + 1} times, last on node {self.name(node)}"
                return Reply(node, failure=f"its task failed {tries}: {complaint}")
            if not reply.refusal:
                return reply
            self.bar(reply.node, f"is refused: {reply.refusal}")
            if avoided and not self.has_room(*avoided):
                return reply

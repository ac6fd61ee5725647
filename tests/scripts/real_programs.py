"""Symbolic input through threads, signals and files, and the harsher ways for a test to end."""

import asyncio
import concurrent.futures
import ctypes
import mmap
import os
import signal
import sys
import tempfile
import threading

from chef import SymbolicTest


class Reached(Exception):
    pass


class _Carried(SymbolicTest):
    def runTest(self):
        if self.carry(self.getBytes("data", b"\0\0")) == b"ok":
            raise Reached


class Threads(_Carried):
    def carry(self, data):
        lock, parts = threading.Lock(), {}

        def work(index):
            with lock:
                parts[index] = data[index : index + 1]

        threads = [threading.Thread(target=work, args=(index,)) for index in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return parts[0] + parts[1]


class Futures(_Carried):
    pool = concurrent.futures.ThreadPoolExecutor

    def carry(self, data):
        with self.pool(2) as pool:
            return pool.submit(data.replace, b"\0", b"").result()


class Asyncio(_Carried):
    def carry(self, data):
        async def echo():
            await asyncio.sleep(0.01)
            return await asyncio.to_thread(bytes, data)

        return asyncio.run(echo())


class Alarm(_Carried):
    def carry(self, data):
        reader, writer = os.pipe()
        signal.signal(signal.SIGALRM, lambda *_: os.write(writer, data))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        return os.read(reader, 2)


class MappedFile(_Carried):
    def carry(self, data):
        with tempfile.TemporaryFile() as file:
            file.write(data)
            file.flush()
            return mmap.mmap(file.fileno(), 0)[:]


class _Endings(SymbolicTest):
    def runTest(self):
        if self.getString("text", "\0") == "!":
            self.end()


class WildPointer(_Endings):
    def end(self):
        ctypes.string_at(8)


class NativeStackOverflow(_Endings):
    def end(self):
        sys.setrecursionlimit(10**8)
        nest = []
        for _ in range(200_000):
            nest = [nest]
        repr(tuple(nest) == (nest[0][0],))


class Recursion(_Endings):
    def end(self):
        self.end()


class OutOfMemory(_Endings):
    def end(self):
        bytearray(1 << 40)


class Exit(_Endings):
    def end(self):
        sys.exit(3)

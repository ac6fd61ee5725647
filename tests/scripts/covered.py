"""A test whose line coverage is known: the lines that say so never count."""

import colorsys
import ctypes
import os
import threading

from chef import SymbolicTest


def descend():
    descend()


def in_thread():
    return "a thread's lines count"


class Ways(SymbolicTest):
    def setUp(self):
        self.grey = (0.5, 0.5, 0.5)

    def runTest(self):
        way = self.getInt("way", 0, 6, 0)
        if way == 1:
            ctypes.string_at(0)  # uncovered
        if way == 2:
            threading.Event().wait()  # uncovered
        if way == 3:
            os._exit(0)
        if way == 4:
            descend()
        if way == 5:
            thread = threading.Thread(target=in_thread)
            thread.start()
            thread.join()
        if way == 7:
            print("out of bounds")  # uncovered
        colorsys.rgb_to_hsv(*self.grey)


class Second(SymbolicTest):
    def runTest(self):
        exec(compile("made = 1", "no such file.py", "exec"))
        os.path.splitdrive("a frozen module's lines count")

"""The driver for exploration. It is all in C, since it runs on every path."""

from __future__ import annotations

import os

import _chef
from chef._backend import Driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


class Engine(Driver):
    searches = True

    text = staticmethod(_chef.text)
    data = staticmethod(_chef.data)
    integer = staticmethod(_chef.integer)
    real = staticmethod(_chef.real)
    boolean = staticmethod(_chef.boolean)
    container = staticmethod(_chef.container)
    constant = staticmethod(_chef.constant)
    assume = staticmethod(_chef.assume)
    concretize = staticmethod(_chef.concretize)
    is_symbolic = staticmethod(_chef.is_symbolic)
    upper_bound = staticmethod(_chef.upper_bound)
    log = staticmethod(_chef.log)
    fail = staticmethod(_chef.fail)
    begin_test = staticmethod(_chef.begin_test)
    start = staticmethod(_chef.start)
    finish = staticmethod(_chef.finish)

    def close(self) -> NoReturn:
        os._exit(0)

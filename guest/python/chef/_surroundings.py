"""Gives a program its arguments, variables and standard input, and says which files it opens.

docs/interpreters.md describes the files under /dev/chef.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import gc
import os
import sys
from posix import access, close, fstat, putenv, read
from posix import open as open_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, MutableMapping
    from types import FrameType
else:
    from _collections_abc import MutableMapping

_SERVED = "/dev/chef/"
_PACKAGE = os.path.dirname(__file__) + "/"
_STANDARD_LIBRARY = (os.path.dirname(os.__file__) + "/", "<frozen ")
# These read a variable for whoever calls them.
_MESSENGERS = (_PACKAGE, "<frozen os>", "<frozen _collections_abc>")
# These open the source of a module, to run it or to show it.
_CODE_READERS = ("<frozen importlib", "<frozen zipimport>", _STANDARD_LIBRARY[0] + "linecache.py")
_TOKENIZER = _STANDARD_LIBRARY[0] + "tokenize.py"
# What a module imports only once it is used. Each path would repeat that.
_LATE_IMPORTS = {"argparse": ("shutil", "textwrap", "copy"), "gettext": ("locale",)}


def enter(script: str) -> None:
    folder, finds_files, count, *variables = _fetch("setting").split(b"\0")[:-1]
    os.chdir(folder)
    if access(_SERVED + "stdin", os.F_OK):  # Only in replay; the engine has set it up.
        stdin = open_file(_SERVED + "stdin", os.O_RDONLY)
        os.dup2(stdin, 0)
        close(stdin)
    # Replay's word that a server has had its one client.
    _signal.signal(_signal.SIGPWR, lambda *_: os._exit(0))
    _defer_arguments(script, int(count))
    if variables:
        unread = {entry[1:]: entry[:1] == b"1" for entry in variables}
        environment = _Environment(vars(os.environ)["_data"], unread)
        vars(os.environ)["_data"] = vars(os.environb)["_data"] = environment
    if finds_files == b"1":
        sys.addaudithook(_mark_data)


def _fetch(name: str | bytes) -> bytes:
    file = open_file(os.fsencode(_SERVED) + os.fsencode(name), os.O_RDONLY)
    content = read(file, fstat(file).st_size)
    close(file)
    return content


def _defer_arguments(script: str, count: int) -> None:
    """`sys.argv` is made when it is first looked up, which is after most imports."""

    def look_up(name: str) -> list[str]:
        if name != "argv":
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        del vars(sys)["__getattr__"]
        for user, modules in _LATE_IMPORTS.items():
            for module in modules if user in sys.modules else ():
                __import__(module)
        gc.freeze()
        words = [_fetch(f"argv/{number}") for number in range(1, count + 1)]
        sys.argv = [script, *(word.decode("utf-8", "surrogateescape") for word in words)]
        return sys.argv

    del sys.argv
    vars(sys)["__getattr__"] = look_up


class _Environment(MutableMapping[bytes, bytes]):
    """What `os.environ` keeps its entries in. The standard library sees an unread variable only if
    it was chosen by name."""

    def __init__(self, known: dict[bytes, bytes], unread: dict[bytes, bool]) -> None:
        self.known = known
        self.unread = unread

    def __getitem__(self, name: bytes) -> bytes:
        if name in self.unread and (self.unread[name] or _is_programs_read()):
            # The name that was asked for may be symbolic.
            plain = next(each for each in self.unread if each == name)
            self[plain] = _fetch(b"env/" + plain)
            putenv(plain, self.known[plain])
        return self.known[name]

    def __setitem__(self, name: bytes, value: bytes) -> None:
        self.unread.pop(name, None)
        self.known[name] = value

    def __delitem__(self, name: bytes) -> None:
        if self.unread.pop(name, None) is None or name in self.known:
            del self.known[name]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def _names(self) -> list[bytes]:
        sees_all = _is_programs_read()
        unread = [name for name, is_chosen in self.unread.items() if is_chosen or sees_all]
        return [*self.known, *(name for name in unread if name not in self.known)]


def _is_programs_read() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        code = frame.f_code
        if not code.co_filename.startswith(_MESSENGERS) and code.co_name != "expandvars":
            return not code.co_filename.startswith(_STANDARD_LIBRARY)
        frame = frame.f_back
    return False


def _mark_data(event: str, arguments: tuple[object, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    frame = sys._getframe().f_back
    if frame is not None and frame.f_code.co_filename == _TOKENIZER:
        frame = frame.f_back
    if frame is None or frame.f_code.co_filename.startswith((_PACKAGE, *_CODE_READERS)):
        return
    try:  # noqa: SIM105 - contextlib would slow start-up down.
        open_file(_SERVED + "data", os.O_RDONLY)
    except OSError:
        pass  # It always fails.

"""Runs a call in a child process, so that a crash or a hang cannot end the test runner."""

import contextlib
import faulthandler
import os
import pickle
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from typing import IO, Any, NoReturn

MAX_MEMORY = 1 << 30  # What a test has under chef-x86, so the same inputs raise MemoryError.


class Crashed(Exception):
    """A signal killed the process."""


class Hung(Exception):
    """The call did not return in time."""


class Exited(Exception):
    """The call ended the process, as `os._exit` does. The argument is the status."""


class Interrupted(Exception):
    """The call raised KeyboardInterrupt, which pytest would take for Ctrl-C."""


def isolated(call: Callable[[], Any], timeout: float = 60) -> Any:
    """Return or raise what `call` does in a child process that works in an empty folder.

    A result that cannot be pickled becomes None.
    """
    __tracebackhide__ = True
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as answer,
        tempfile.TemporaryFile() as stack,
    ):
        _flush()
        with warnings.catch_warnings(action="ignore"):  # Of threads, which the child does not use.
            child = os.fork()
        if child == 0:
            _serve(call, folder, answer, stack, timeout)
        status = _wait(child, timeout + 1)
        answer.seek(0)
        stack.seek(0)
        answered, frames = answer.read(), stack.read().decode(errors="replace")

    if status is None or status == -signal.SIGALRM:
        raise Hung(f"no end after {timeout:g} s\n{_own_frames(frames)}".rstrip())
    if status < 0:
        name = next((known.name for known in signal.Signals if known == -status), -status)
        raise Crashed(f"killed by {name}\n{_own_frames(frames)}".rstrip())
    if not answered:
        raise Exited(status)
    result, failure = pickle.loads(answered)
    if failure is not None:
        raise _stand_in(*failure)
    return result


def _serve(
    call: Callable[[], Any], folder: str, answer: IO[bytes], stack: IO[bytes], timeout: float
) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.chdir(folder)
        _limit_resources()
        faulthandler.enable(stack, all_threads=False)
        # The alarm ends the child even if its parent is gone.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        faulthandler.register(signal.SIGALRM, stack, all_threads=False, chain=True)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        try:
            result = call()
        except BaseException as error:
            message = pickle.dumps((None, _describe(error)))
        else:
            message = pickle.dumps((None, None))
            with contextlib.suppress(Exception):
                pickle.loads(pickled := pickle.dumps((result, None)))
                message = pickled
        answer.write(message)
        answer.flush()
        _flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def _limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        in_use = int(sizes.read().split()[5]) * resource.getpagesize()
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (in_use + MAX_MEMORY, hard))


def _wait(child: int, patience: float) -> int | None:
    """The exit status, negative for a signal, or None if the child had to be killed."""
    deadline, pause, ended = time.monotonic() + patience, 0.0005, 0
    try:
        while time.monotonic() < deadline:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            time.sleep(pause := min(pause * 1.5, 0.05))
        return None
    finally:
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        if not ended:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _own_frames(dump: str) -> str:
    """The part of a dump of faulthandler that is inside the call."""
    inside = dump[max(dump.find("Stack ("), 0) :].partition(" in _serve\n")
    return inside[0].rpartition("\n")[0]


def _describe(error: BaseException) -> tuple[list[tuple[str, str]], str, str]:
    classes = [(kind.__module__, kind.__qualname__) for kind in type(error).__mro__]
    frames = error.__traceback__ and error.__traceback__.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    try:
        return classes, str(error), trace
    except Exception:
        return classes, "<unprintable>", trace


def _stand_in(classes: list[tuple[str, str]], message: str, trace: str) -> BaseException:
    """An instance of the child's exception class. Not every exception can be pickled."""
    known, pending = {}, [BaseException]
    while pending:
        kind = pending.pop()
        if "_stands_in" not in vars(kind):
            known[kind.__module__, kind.__qualname__] = kind
            pending += type.__subclasses__(kind)
    base = next(known[name] for name in classes if name in known)
    if issubclass(base, KeyboardInterrupt):
        base = Interrupted
    members = {"_stands_in": True, "__module__": classes[0][0], "__str__": lambda _: message}
    subclass = type(classes[0][1], (base,), members)
    is_group = issubclass(base, BaseExceptionGroup)
    native: Any = next(it for it in base.__mro__ if it.__module__ == "builtins")
    parts = (message, [Exception("see the note")]) if is_group else ()
    error: BaseException = native.__new__(subclass, *parts)
    error.add_note(f"In the child process:\n{trace}".rstrip())
    return error

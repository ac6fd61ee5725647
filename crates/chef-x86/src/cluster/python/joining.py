"""Joins a cluster, or starts a private one."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import private

KNOCK_SECONDS = 5
OBJECT_STORE_BYTES = 512 << 20
# Ray's sockets lie deep in its folder, and the kernel takes short paths only.
LONGEST_FOLDER_FOR_SOCKETS = 20


class Unusable(Exception):
    """There is no cluster to work on. The message is for the user."""


def knock(address: str) -> None:
    """Ray would go on trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise Unusable(f"--ray takes `local`, `auto` or HOST:PORT, and not `{address}`")
    try:
        socket.create_connection((host, port), KNOCK_SECONDS).close()
    except OSError as error:
        raise Unusable(
            f"no Ray cluster answers at {address} ({error.strerror or error}); "
            "start one with `ray start --head`, or use `--ray local`"
        ) from None


@contextmanager
def cluster(address: str, local_cpus: int, memory: int) -> Iterator[None]:
    """Ray reads its settings when it is first imported, which is here."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with ExitStack() as stack:
        options: dict[str, object] = {}
        if address == "local":
            is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER_FOR_SOCKETS
            scratch = tempfile.TemporaryDirectory(
                prefix="ray-", dir=None if is_short else "/tmp", ignore_cleanup_errors=True
            )
            folder = stack.enter_context(scratch)
            for name in ("RAY_ADDRESS", "RAY_AUTH_TOKEN"):
                os.environ.pop(name, None)
            os.environ.update(private.environment(Path(folder)))
            options = {
                "num_cpus": local_cpus,
                "num_gpus": 0,
                "include_dashboard": False,
                "object_store_memory": OBJECT_STORE_BYTES,
                "_memory": local_cpus * memory,
                "_node_ip_address": private.ADDRESS,
                "_temp_dir": folder,
            }
        try:
            import ray
        except ImportError as error:
            raise Unusable(
                f"--ray needs the Python package `ray` ({error}); install it with "
                "`pip install ray`, or name a Python that has it in $CHEF_X86_RAY_PYTHON"
            ) from None
        if address not in ("local", "auto"):
            knock(address)
        try:
            ray.init(address, log_to_driver=False, logging_level="error", **options)
        except Exception as error:
            cause = " ".join(str(error).split())
            raise Unusable(f"cannot use the Ray cluster `{address}`: {cause}") from None
        stack.callback(ray.shutdown)
        yield

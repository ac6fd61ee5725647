"""The plugin's options, from the command line or else from pytest's configuration file."""

import math
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest


class Trouble(Exception):
    """Something that the user must mend. It is shown without a traceback."""


def setting(config: pytest.Config, name: str) -> str:
    return str(config.getoption(f"--chef-{name}") or config.getini(f"chef_{name}"))


def timeout(config: pytest.Config) -> float:
    text = setting(config, "timeout") or "5"
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise Trouble(f"--chef-timeout must be a number of seconds above 0, not {text!r}")


def options(config: pytest.Config) -> list[str]:
    """What is not set here is left to `[tool.chef-x86]`, which the command reads by itself."""
    try:
        words = shlex.split(setting(config, "args"))
    except ValueError as error:
        raise Trouble(f"cannot split --chef-args: {error}") from None
    if time := setting(config, "time"):
        words += ["--time", time]
    return words


def binary(config: pytest.Config) -> Path:
    if given := setting(config, "binary"):
        base = (
            config.invocation_params.dir if config.getoption("--chef-binary") else config.rootpath
        )
        found = shutil.which(base / given if "/" in given else given)
        if found is None:
            raise Trouble(f"--chef-binary {given} is not a command")
        return Path(found).absolute()
    folders = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
    found = shutil.which("chef-x86", path=os.pathsep.join(folders)) or shutil.which("chef-x86")
    if found is None:
        raise Trouble(
            f"chef-x86 is neither in {folders[0]} nor on PATH; name it with --chef-binary"
        )
    return Path(found).absolute()

"""Finds a package named `chef` that is not ours. `chef-x86 doctor` runs this file by itself."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


def other_chef() -> ModuleSpec | None:
    """What `import chef` would load if chef-x86 were not installed."""
    path = [folder for folder in sys.path if not _holds_ours(folder)]
    for finder in sys.meta_path:
        if finder is PathFinder:
            spec = PathFinder.find_spec("chef", path)
        elif not hasattr(finder, "find_spec"):
            continue
        else:
            spec = finder.find_spec("chef", None)
        if spec is not None and _has_code(spec) and not _is_ours(spec):
            return spec
    return None


def place_of(spec: ModuleSpec) -> str:
    return next(iter(spec.submodule_search_locations or ()), str(spec.origin))


def _holds_ours(folder: object) -> bool:
    """Only our `chef` has these files: the wheel's short name one, the library itself the other."""
    marks = ("chef/_short_name", "chef/_twins.py")
    return isinstance(folder, str) and any(os.path.exists(os.path.join(folder, m)) for m in marks)


def _is_ours(spec: ModuleSpec) -> bool:
    return _holds_ours(os.path.dirname(place_of(spec)))


def _has_code(spec: ModuleSpec) -> bool:
    """Any folder named `chef`, such as one of cookbooks, passes for a namespace package."""
    if spec.loader is not None:
        return True
    import pkgutil

    return any(pkgutil.iter_modules(list(spec.submodule_search_locations or ())))

"""Compare a run's inputs with all that a case of small_values allows, by their bytecode paths.

usage: brute_force_values.py CASE < inputs   (a JSON object of lists of tests' `inputs`)

Prints the number of behaviours, and for each list an input of each behaviour that it lacks.
"""

import contextlib
import itertools
import json
import sys

from count_paths import path_of
from small_values import CASES

DECODERS = {
    "bytes": bytes.fromhex,
    "code_points": lambda points: "".join(map(chr, points)),
    "tuple": lambda items: tuple(map(decode, items)),
    "dict": lambda pairs: dict(map(decode, pairs)),
}


def decode(value):
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        return DECODERS[tag](content)
    return list(map(decode, value)) if isinstance(value, list) else value


def main():
    function, _, domains = CASES[sys.argv[1]]
    domains = list(map(list, domains))

    def call(arguments):
        function(*arguments)

    def path(arguments):
        # Lazy imports and caches must not count.
        with contextlib.suppress(Exception):
            call(arguments)
        return path_of(call, arguments)

    behaviours = {}
    for arguments in itertools.product(*domains):
        behaviours.setdefault(path(arguments), arguments)
    missing = {}
    for name, tests in json.load(sys.stdin).items():
        found = set()
        for arguments in (decode(list(inputs.values())) for inputs in tests):
            if not all(value in domain for value, domain in zip(arguments, domains, strict=True)):
                sys.exit(f"{name} has an input outside the bounds: {arguments!a}")
            found.add(path(arguments))
        missing[name] = [ascii(value) for key, value in behaviours.items() if key not in found]
    print(json.dumps({"behaviours": len(behaviours), "missing": missing}))


if __name__ == "__main__":
    main()

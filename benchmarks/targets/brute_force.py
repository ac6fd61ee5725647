"""Compare a run's inputs with all ASCII inputs, by their bytecode paths and outcomes.

usage: brute_force.py FUNCTION LENGTH < inputs   (a JSON object of input lists)

Prints the number of behaviours, and for each list an input of each behaviour that it lacks.
"""

import itertools
import json
import sys

from count_paths import path_of
from short_inputs import FUNCTIONS


def main():
    function, length = FUNCTIONS[sys.argv[1]], int(sys.argv[2])
    behaviours = {}
    for characters in itertools.product(map(chr, range(128)), repeat=length):
        value = "".join(characters)
        behaviours.setdefault(path_of(function, value), value)
    missing = {}
    for name, values in json.load(sys.stdin).items():
        found = {path_of(function, value) for value in values}
        missing[name] = [value for path, value in behaviours.items() if path not in found]
    print(json.dumps({"behaviours": len(behaviours), "missing": missing}))


if __name__ == "__main__":
    main()

import sys

import atheris


def TestOneInput(data):
    if atheris.FuzzedDataProvider(data).ConsumeBytes(2) == b"\xff!":
        raise RuntimeError("reached")


if __name__ == "__main__":
    atheris.Setup(sys.argv, TestOneInput)
    atheris.Fuzz()

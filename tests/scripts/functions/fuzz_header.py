import sys

import atheris

with atheris.instrument_imports():
    import struct


@atheris.instrument_func
def TestOneInput(data):
    provider = atheris.FuzzedDataProvider(data)
    version = provider.ConsumeIntInRange(1, 1000)
    name = provider.ConsumeUnicodeNoSurrogates(3)
    if version == 777 and name == "zip" and provider.ConsumeBool():
        struct.unpack("<H", provider.ConsumeBytes(sys.maxsize))


def main():
    atheris.Setup(sys.argv, TestOneInput)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

"""Each test raises what an extension made of its input, so that replay compares the values.

They aim at what the patched interpreter does otherwise: hashes, interning and cached objects.
"""

import zlib

import msgpack
import msgspec
import orjson
import ujson

import chef


class Result(Exception):
    pass


class _Value(chef.SymbolicTest):
    expected = (Result,)

    def runTest(self):
        try:
            value = self.value()
        except (ValueError, TypeError) as error:
            value = type(error).__name__
        text = chef.concretize(ascii(value))
        # A path of its own for most results.
        for _ in range(zlib.crc32(text.encode()) % 256):
            pass
        raise Result(text)


class Keys(_Value):
    def value(self):
        key = self.getString("key", "\0")
        self.assume(key in ("a", "b", "c", '"'))
        text = f'{{"a": 1, "{key}": 2}}'
        tables = [loads(text) for loads in (orjson.loads, ujson.loads, msgspec.json.decode)]
        tables.append(msgpack.unpackb(msgpack.packb({"a": 1, key: 2})))
        return [(len(table), table["a"], table.get("b")) for table in tables]


class Integers(_Value):
    def value(self):
        number = self.getInt("number", 0, 2, -2)
        return [dumps(number) for dumps in (msgpack.packb, orjson.dumps, msgspec.msgpack.encode)]

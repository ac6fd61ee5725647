"""Each test raises Found for an input that only the branches of a compiled extension lead to."""

import importlib

from chef import SymbolicTest


class Found(Exception):
    pass


class _Extension(SymbolicTest):
    module = ""
    expected = (ValueError,)

    def setUp(self):
        self.lib = importlib.import_module(self.module)

    def runTest(self):
        if self.is_wanted():
            raise Found

    def text(self, length):
        return self.getString("text", "\0" * length)

    def data(self, length):
        return self.getBytes("data", b"\0" * length)


class Ujson(_Extension):
    module = "ujson"

    def is_wanted(self):
        return self.lib.loads(self.text(6)) == [None]


class Rapidjson(Ujson):
    module = "rapidjson"


class Orjson(_Extension):
    module = "orjson"

    def is_wanted(self):
        return self.lib.loads(self.text(4)) == [{}]


class Msgspec(_Extension):
    module = "msgspec.json"

    def is_wanted(self):
        return self.lib.decode(self.data(6)) == [None]


class Msgpack(_Extension):
    module = "msgpack._cmsgpack"

    def is_wanted(self):
        return self.lib.unpackb(self.data(5)) == {"k": [None]}


class Markupsafe(_Extension):
    module = "markupsafe._speedups"

    def is_wanted(self):
        return self.lib._escape_inner(self.text(3)) == "&lt;&amp;&#39;"


class Yaml(_Extension):
    module = "yaml"

    def setUp(self):
        super().setUp()
        self.expected = (self.lib.YAMLError,)

    def is_wanted(self):
        return self.lib.load(self.text(2), self.lib.CBaseLoader) == {"k": ""}


class Regex(_Extension):
    module = "regex"

    def setUp(self):
        super().setUp()
        self.pattern = self.lib.compile(r"(?<nest><(?:(?&nest)|ok)>)")

    def is_wanted(self):
        return self.pattern.fullmatch(self.text(6))


class PydanticCore(_Extension):
    module = "pydantic_core"

    def setUp(self):
        super().setUp()
        self.validator = self.lib.SchemaValidator({"type": "time"})

    def is_wanted(self):
        time = self.validator.validate_python(self.text(5))
        return (time.hour, time.minute) == (23, 59)


class Rtoml(_Extension):
    module = "rtoml"

    def is_wanted(self):
        return self.lib.loads("k=" + self.text(2)) == {"k": []}


class Lxml(_Extension):
    module = "lxml.etree"
    expected = (SyntaxError,)

    def is_wanted(self):
        return self.lib.fromstring(f"<a>&#{self.text(3)}</a>").text == "A"


class Numpy(_Extension):
    module = "numpy"

    def is_wanted(self):
        vector = self.lib.frombuffer(self.data(2), dtype="uint8").astype("int64")
        return (self.lib.array([[3, 1], [1, 2]]) @ vector == [393, 341]).all()

import pytest
import shop

from chef import FunctionTest, SymbolicTest

from .sizes import LENGTH


@pytest.mark.parametrize("code", ["ab"])
def test_ordinary(code):
    assert shop.price(code) == 2


class TestPrice(SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        shop.price(self.getString("code", "x" * LENGTH))


class Restock(FunctionTest):
    function = "shop:restock"
    hints = "int"


@pytest.mark.skip(reason="marks apply")
class Skipped(SymbolicTest):
    def runTest(self):
        raise AssertionError

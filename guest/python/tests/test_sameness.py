import unittest
from collections import Counter, OrderedDict, UserDict, UserList, deque
from decimal import Decimal
from types import SimpleNamespace

from chef._sameness import is_same

HOLDERS = [
    lambda it: [it],
    lambda it: deque([it]),
    lambda it: UserList([it]),
    lambda it: {it},
    lambda it: frozenset([(it,)]),
    lambda it: {it: 0},
    lambda it: UserDict(a=it),
    lambda it: OrderedDict(a=it),
    lambda it: Counter({it: 1}),
    lambda it: SimpleNamespace(a=it),
]


class Tagged(list):
    tag = 0

    def __eq__(self, other):
        return self.tag == other.tag and super().__eq__(other)


class SamenessTest(unittest.TestCase):
    def test_every_container_tells_equal_values_of_other_types_apart(self):
        for hold in HOLDERS:
            with self.subTest(type(hold(1))):
                self.assertTrue(is_same(hold(1), hold(1)))
                self.assertTrue(is_same(hold(float("nan")), hold(float("nan"))))
                for other in (2, 1.0, True):
                    self.assertFalse(is_same(hold(1), hold(other)))

    def test_order_counts_only_where_equality_says_so(self):
        self.assertTrue(is_same({1: 0, 2: 0}, {2: 0, 1: 0}))
        self.assertFalse(is_same({1: 0, 2: 0}, {2: 0, True: 0}))
        self.assertFalse(is_same(OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)))

    def test_a_class_with_its_own_equality_is_taken_at_its_word(self):
        tagged = Tagged()
        tagged.tag = 1
        self.assertFalse(is_same(Tagged(), tagged))
        self.assertTrue(is_same(Decimal("1.0"), Decimal("1.00")))
        self.assertTrue(is_same(Decimal("nan"), Decimal("nan")))

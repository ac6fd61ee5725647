"""The paper counts these as documented for every package, as common exceptions of the language."""

COMMON = (KeyError, TypeError, ValueError)

"""The Chef paper's first example, with a bug in the part that the paper leaves out.

    chef-x86 --interp python-symbex --script examples/validate_email.py

Reading the code gives four high-level paths for six characters:

1. There is no "@", or the first is among the first three characters: InvalidEmailError.
2. The first "@" is the last character, so the domain is empty: IndexError, the bug.
3. The domain begins with ".": InvalidEmailError.
4. The domain begins with anything else: the address is accepted.

`find` stops at a different place for each position of the "@", so there are more low-level paths.
"""

from chef import SymbolicTest


class InvalidEmailError(Exception):
    pass


def validateEmail(email: str) -> None:
    at_sign_pos = email.find("@")
    if at_sign_pos < 3:
        raise InvalidEmailError("the name is too short")
    if email[at_sign_pos + 1] == ".":
        raise InvalidEmailError("the domain begins with a dot")


class EmailTest(SymbolicTest):
    expected = (InvalidEmailError,)

    def runTest(self) -> None:
        validateEmail(self.getString("email", "\0" * 6))

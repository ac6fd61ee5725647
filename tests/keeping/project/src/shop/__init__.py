import os


def price(code):
    if code == "!!":
        raise ValueError("no such code")
    if code == "\x1b<":
        return {}[code]
    return 2 if code == "ab" else 1


def restock(count):
    if count == 7:
        os.abort()
    while count == 9:
        pass

"""An ordinary command that knows nothing of chef-x86. It adds up lines such as `3 x 25`.

echo '3 x 25' | chef-x86 --interp python-symbex --script examples/invoice.py --auto -- 4
"""

import sys


def main() -> None:
    if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit("usage: invoice.py PEOPLE < LINES")
    total = 0
    for line in sys.stdin:
        count, times, price = line.partition(" x ")
        if not (times and count.isdecimal() and price.strip().isdecimal()):
            sys.exit("a line must read COUNT x PRICE")
        total += int(count) * int(price.strip())
    print("each pays", total // int(sys.argv[1]))


if __name__ == "__main__":
    main()

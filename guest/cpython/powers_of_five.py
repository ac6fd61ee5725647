"""Prints the table of powers_of_five.h: the leading 128 bits of 5 to each power, in two words."""

for exponent in range(-342, 325):
    power = 5 ** abs(exponent)
    if exponent >= 0:
        bits = power << 128
    else:
        # Rounded up where a decimal can be exactly a float, or exactly between two.
        extra = 0 if exponent >= -27 else power.bit_length() + 1
        bits = (1 << power.bit_length() + 127 + extra) // power + 1
    high, low = divmod(bits >> bits.bit_length() - 128, 1 << 64)
    print(f"{{{high:#x}u, {low:#x}u}},")

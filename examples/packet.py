"""A binary format behind a magic number and a checksum, which stop random testing.

    chef-x86 --interp python-symbex --script examples/packet.py

The bug is a division by zero, for a valid packet with no samples.
"""

import struct
import zlib

from chef import SymbolicTest


class BadPacket(Exception):
    pass


def mean_sample(packet: bytes) -> int:
    magic, total, samples, checksum = struct.unpack(">2sBBI", packet)
    if magic != b"PK":
        raise BadPacket("wrong magic number")
    if checksum != zlib.crc32(packet[:4]):
        raise BadPacket("wrong checksum")
    return int(total // samples)


class PacketTest(SymbolicTest):
    expected = (BadPacket,)

    def runTest(self) -> None:
        mean_sample(self.getBytes("packet", bytes(8)))

"""A controller for a switch that learns which port each MAC address is behind.

Frames come as bytes or as integers, since each form suits a different kind of engine.
"""

HEADER_BYTES = 14
PORTS = 3
DROP, FLOOD = "drop", "flood"


class Controller:
    def __init__(self, lldp, is_group):
        self.lldp = lldp
        self.is_group = is_group
        # CrossHair does better with a call of `dict` than with a literal.
        self.port_of = dict()  # noqa: C408

    def receive(self, destination, source, frame_type, port):
        """Learn from a frame, and return where to send it."""
        if frame_type == self.lldp or self.is_group(source):
            return DROP
        self.port_of[source] = port
        if self.is_group(destination) or destination not in self.port_of:
            return FLOOD
        way_out = self.port_of[destination]
        return DROP if way_out == port else way_out

    def switch(self, frames):
        """The frames arrive on each port in turn."""
        return [self.receive(*frame, number % PORTS) for number, frame in enumerate(frames)]


def switch_bytes(headers):
    """Ethernet headers, end to end."""
    starts = range(0, len(headers), HEADER_BYTES)
    frames = [
        (headers[i : i + 6], headers[i + 6 : i + 12], headers[i + 12 : i + 14]) for i in starts
    ]
    return Controller(b"\x88\xcc", lambda address: address[0] & 1).switch(frames)


def switch_integers(*fields):
    """The destination, source and type of each frame."""
    frames = [fields[i : i + 3] for i in range(0, len(fields), 3)]
    return Controller(0x88CC, lambda address: address >> 40 & 1).switch(frames)

"""Cuts a stream of bytes into lines, in bounded memory."""

from upwell.reading.limits import RECORD_BYTES


class LineSplitter:
    r"""A line over the record limit is cut just past it, for the reader to reject.

    >>> splitter = LineSplitter()
    >>> splitter.feed(b"a\r\nb"), splitter.feed(b"c\n")
    ([b'a'], [b'bc'])
    """

    def __init__(self) -> None:
        self.rest = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(self.rest) + lines[0]
            self.rest.clear()
        self.rest += rest[: RECORD_BYTES + 1 - len(self.rest)]
        return [line.removesuffix(b"\r") for line in lines]

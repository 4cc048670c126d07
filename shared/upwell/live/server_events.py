"""Server-sent events, as Mastodon streams them and as a saved stream holds them."""

import orjson

_POSTS = (b"update", b"message")
_FILLER = (b"", b":thump", b":)", b":")


class ServerEvents:
    """Turns each event into the JSON record that Mastodon's WebSocket would have sent, or into the status itself.

    >>> events = ServerEvents()
    >>> [events.record(line) for line in (b"event: delete", b"data: 8", b":thump", b"data: {}")]
    [None, b'{"event":"delete","payload":"8"}', None, b'{}']
    """

    def __init__(self) -> None:
        self._name = _POSTS[0]

    def record(self, line: bytes) -> bytes | None:
        """None for a line that is only framing. A line that is no part of an event is returned as it is."""
        if line.startswith(b"event:"):
            name, _, line = line.removeprefix(b"event:").partition(b"\n")
            self._name = name.strip()
        if not line.startswith(b"data:"):
            return None if line in _FILLER or line.startswith((b": ", b"id:", b"retry:")) else line
        name, self._name, data = self._name, _POSTS[0], line.removeprefix(b"data:").strip()
        if name in _POSTS:
            return data
        payload = data.strip(b'"').decode(errors="replace") if name == b"delete" else None
        return orjson.dumps({"event": name.decode(errors="replace"), "payload": payload})

"""Dataclasses as bytes: a JSON header, then their arrays and frames as they lie in memory."""

import io
import struct
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import numpy as np
import orjson
import polars as pl

SCHEMA = 1
Message = TypeVar("Message")
_HEADER_SIZE = struct.Struct("<I")
_ALIGNMENT = 8
_PLAIN_ARROW = pl.CompatLevel.oldest()  # Smaller than string views, and quicker to check.
_TAGS: dict[type, str] = {}


def tagged(tag: str) -> Callable[[type[Message]], type[Message]]:
    """Let a dataclass be stored. Users' topics hold the tag, so it must never change; the class's name may."""

    def register(kind: type[Message]) -> type[Message]:
        _TAGS[kind] = tag
        return kind

    return register


def encode(message: Any) -> bytes:
    blocks: list[bytes | memoryview] = []
    size = 0

    def set_aside(value: Any) -> dict[str, Any]:
        nonlocal size
        if isinstance(value, pl.DataFrame):
            block, about = value.write_ipc_stream(None, compat_level=_PLAIN_ARROW).getbuffer(), {}
        else:
            block, about = np.ascontiguousarray(value).view(np.uint8).data, {"dtype": value.dtype.str}
        about |= {"start": size, "size": block.nbytes}
        blocks.extend([block, bytes(-block.nbytes % _ALIGNMENT)])
        size += block.nbytes + len(blocks[-1])
        return about

    header = orjson.dumps({"schema": SCHEMA, "kind": _TAGS[type(message)], "fields": message}, default=set_aside)
    header += b" " * (-(len(header) + _HEADER_SIZE.size) % _ALIGNMENT)
    return b"".join([_HEADER_SIZE.pack(len(header)), header, *blocks])


def decode(kind: type[Message], data: bytes) -> Message:
    """Raises ValueError unless `data` is a `kind` in this schema. Arrays are read-only views of `data`."""

    def fetch(wanted: type, about: Any) -> Any:
        block = body[about["start"] : about["start"] + about["size"]]
        if len(block) != about["size"]:
            raise ValueError("it is cut short")
        return pl.read_ipc_stream(io.BytesIO(block)) if wanted is pl.DataFrame else np.frombuffer(block, about["dtype"])

    try:
        end = _HEADER_SIZE.size + _HEADER_SIZE.unpack_from(data)[0]
        header, body = orjson.loads(data[_HEADER_SIZE.size : end]), memoryview(data)[end:]
        if (header["schema"], header["kind"]) != (SCHEMA, _TAGS[kind]):
            raise ValueError(f"it is a {header['kind']} of schema {header['schema']}")
        return msgspec.convert(header["fields"], kind, dec_hook=fetch)
    except (
        ValueError,
        TypeError,
        KeyError,
        OSError,
        struct.error,
        msgspec.MsgspecError,
        pl.exceptions.PolarsError,
    ) as error:
        raise ValueError(f"not a {_TAGS[kind]} of schema {SCHEMA}: {error}") from None

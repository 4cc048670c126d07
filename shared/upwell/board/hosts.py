"""Refuses requests that are addressed to a name which is not the board's.

A web site can point its own name at the board's address, and then read the board through a visitor's browser
(DNS rebinding). Its requests carry that name, whatever address the board listens on.
"""

import ipaddress
import re
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware


def _name(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]").removesuffix(".").lower()


def _cannot_be_rebound(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return True


def known_hosts_only(host_names: Iterable[str]) -> Middleware:
    known = set(map(_name, host_names))

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        name = _name(request.host)
        if name not in known and not _cannot_be_rebound(name):
            raise web.HTTPForbidden(text="The board does not answer under this name. Add it to --board-names.\n")
        return await handler(request)

    return check

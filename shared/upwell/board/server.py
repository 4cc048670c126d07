"""Serves a board from a background thread."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from aiohttp import web

from upwell.board.model import Board
from upwell.board.routes import application
from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings


async def _listen(board: Board, board_settings: BoardSettings) -> web.AppRunner:
    host, port = board_settings.board_host, board_settings.board_port
    app = application(board, [host, *board_settings.board_names])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        await runner.cleanup()
        raise UpwellError(
            f"the board cannot listen on {host}:{port} ({error.strerror}); change --board-host or --board-port"
        ) from None
    return runner


@contextmanager
def serving(board: Board, board_settings: BoardSettings) -> Iterator[str]:
    """Yields the board's URL."""
    with closing(asyncio.new_event_loop()) as loop:
        thread = threading.Thread(target=loop.run_forever, name="board", daemon=True)
        thread.start()
        try:
            runner = asyncio.run_coroutine_threadsafe(_listen(board, board_settings), loop).result()
            host, port = runner.addresses[0][:2]
            host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            try:
                yield f"http://{host}:{port}/"
            finally:
                asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()

"""The page's server. It listens on loopback, and answers only the page itself."""

import contextlib
import json
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from alphazero_app.cli import describe
from alphazero_app.table import NewGame
from alphazero_app.web.api import Api
from board.sgf_text import MAX_SGF_BYTES
from selfplay.bot import Bot

DEFAULT_PORT = 8765  # a fixed one, since the browser keeps the game by address
_HOST = "127.0.0.1"
_MAX_BODY_BYTES = 3 * MAX_SGF_BYTES  # JSON's escapes make text longer
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def build_app(api: Api) -> Starlette:
    async def call(request: Request) -> Response:
        # Another site cannot add a header without a preflight, which is never granted.
        own_origin = f"http://{request.headers['host']}"
        if "x-alphazero" not in request.headers or request.headers.get("origin", own_origin) != own_origin:
            return JSONResponse({"error": "only the page itself may ask this"}, 403)
        name, body = request.path_params["name"], bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_BODY_BYTES:
                    return JSONResponse({"error": f"the limit for a game is {MAX_SGF_BYTES:,} bytes"}, 413)
            return JSONResponse(
                await run_in_threadpool(api.answer, name, bytes(body) if name == "open" else json.loads(body))
            )
        except (ValueError, FloatingPointError, RecursionError, ClientDisconnect) as error:
            return JSONResponse({"error": describe(error)}, 400)

    page = StaticFiles(directory=Path(__file__).parent / "static", html=True)
    # Checking the host stops a site that points its own name at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    return Starlette(routes=[Route("/api/{name}", call, methods=["POST"]), Mount("/", page)], middleware=[hosts])


def serve(bot: Bot, defaults: NewGame, port: int | None, open_browser: bool) -> None:
    with _listen(port) as listener:
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        print(f"Play at {address} (Ctrl-C ends it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(build_app(Api(bot, defaults)), log_level="warning", headers=_HEADERS, ws="none")
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, DEFAULT_PORT if port is None else port))
    except (OSError, OverflowError):
        if port is None:
            return socket.create_server((_HOST, 0))
        raise ValueError(f"port {port} is in use or not allowed; choose another") from None

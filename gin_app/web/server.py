"""`gin play --web`: the app on a loopback port."""

import contextlib
import gc
import os
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from types import FrameType

import uvicorn

from gin_app.session import Session
from gin_app.store.ports import recent_ports, remember_port
from gin_app.web.app import create_app
from gin_env.errors import InputError

HOST = "127.0.0.1"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal ends it at once: an agent that never answers holds up the first."""
        if self.should_exit:
            os._exit(128 + sig)  # A save is never half written.
        super().handle_exit(sig, frame)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot serve on port {port}: {reason}. Try --port 0.") from error
    # Without this, each reply on a kept connection can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_as_before(home: Path) -> socket.socket:
    """On the latest port used that is free, where an open page may be waiting, or else on any."""
    for port in recent_ports(home):
        with contextlib.suppress(InputError):
            return listen(port)
    return listen(0)


def server_for(session: Session) -> uvicorn.Server:
    """A server that has loaded all it needs, so that no request waits for that."""
    session.warm_up()
    app = create_app(session)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    config.load()
    return _Server(config)


def serve(session: Session, port: int | None = None, *, open_browser: bool = True) -> None:
    """Serve the table until interrupted."""
    with listen_as_before(session.home) if port is None else listen(port) as listener:
        server, port = server_for(session), listener.getsockname()[1]
        remember_port(session.home, port)
        gc.freeze()  # A full sweep of all that torch and Numba hold would stall a move.
        url = f"http://{HOST}:{port}/"
        print(f"The table is at {url}\nPress Ctrl-C to leave. Every move is saved.", flush=True)
        if open_browser and _at_a_desktop():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([listener])


def _at_a_desktop() -> bool:
    """Elsewhere `webbrowser` might start a text browser over this terminal, or in a script."""
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    windows = sys.platform in ("darwin", "win32") or bool(display)
    return windows and sys.stdout.isatty() and "SSH_CONNECTION" not in os.environ

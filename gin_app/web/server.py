"""`gin play --web`: the table behind a secret link, for this computer or for its network."""

import contextlib
import gc
import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from types import FrameType

import psutil
import segno
import uvicorn

from gin_app.session import Session
from gin_app.session.database import Database
from gin_app.session.warm_up import warm_up
from gin_app.web.app import create_app
from gin_app.web.coach import GivenGames
from gin_app.web.guard import Guard, Secrets, new_secret
from gin_env.common.errors import InputError

HOST, EVERY_HOST = "127.0.0.1", "0.0.0.0"
PORTS_KEPT = 4  # Several tables may be open at once.


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal ends it at once: an agent that never answers holds up the first."""
        if self.should_exit:
            os._exit(128 + sig)  # A save is never half written.
        super().handle_exit(sig, frame)


def listen(port: int, host: str = HOST) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot serve on port {port}: {reason}. Try --port 0.") from error
    # Without this, each reply on a kept connection can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_as_before(database: Database, host: str = HOST) -> socket.socket:
    """On the latest port used that is free, where an open page may be waiting, or else on any."""
    query = "SELECT port FROM addresses WHERE port BETWEEN 1 AND 65535 ORDER BY used_at DESC"
    for (port,) in database.read(query):
        with contextlib.suppress(InputError):
            return listen(port, host)
    return listen(0, host)


def secret_for(database: Database, port: int) -> str:
    """The secret that this port had before, so that an open page reconnects, or else a new one."""
    query = "SELECT secret FROM addresses WHERE port = ? AND typeof(secret) = 'text'"
    secret = next((kept for (kept,) in database.read(query, port) if kept), new_secret())
    latest = "SELECT port FROM addresses ORDER BY used_at DESC LIMIT ?"
    database.write(
        ("INSERT OR REPLACE INTO addresses VALUES (?, ?, ?)", [(port, secret, time.time())]),
        (f"DELETE FROM addresses WHERE port NOT IN ({latest})", [(PORTS_KEPT,)]),
    )
    return secret


def server_for(session: Session, secrets: Secrets, games: GivenGames = ()) -> uvicorn.Server:
    """A server that has loaded all that play needs, so that no move waits for that."""
    warm_up(session)
    app = Guard(create_app(session, games), secrets)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    config.load()
    return _Server(config)


def serve(
    session: Session,
    port: int | None = None,
    *,
    open_browser: bool = True,
    lan: bool = False,
    games: GivenGames = (),
) -> None:
    """Serve the table until interrupted: to this computer or, with `lan`, to its network too.

    If any `games` are given, the page opens on their reviews.
    """
    host, database = EVERY_HOST if lan else HOST, session.folder.database
    with listen_as_before(database, host) if port is None else listen(port, host) as listener:
        port = listener.getsockname()[1]
        # A secret that crosses the network does so unencrypted, so it is not kept.
        secrets = Secrets(secret_for(database, port), network=new_secret() if lan else None)
        server = server_for(session, secrets, games)
        print(f"The table is at http://{HOST}:{port}/{secrets.local}/")
        if lan:
            _invite([f"http://{each}:{port}/{secrets.network}/" for each in _own_addresses()])
        print("Press Ctrl-C to leave. Every move is saved.", flush=True)
        if open_browser and _at_a_desktop():
            link = f"http://{HOST}:{port}/{secrets.ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        gc.freeze()  # A full sweep of all that Numba holds would stall a move.
        server.run([listener])


def _own_addresses() -> list[str]:
    """This computer's, on its networks. Home routers give out 192.168, so those come first."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    entries = (
        each for name, all_of in psutil.net_if_addrs().items() if name in up for each in all_of
    )
    found = (ipaddress.ip_address(e.address) for e in entries if e.family == socket.AF_INET)
    usable = [str(each) for each in found if not (each.is_loopback or each.is_link_local)]
    return sorted(usable, key=lambda address: not address.startswith("192.168."))


def _invite(links: list[str]) -> None:
    if not links:
        print("This computer is on no network, so a phone cannot reach it.")
        return
    print(f"On a phone on the same network, scan the code or open {' or '.join(links)}")
    print("Anyone with the link can play your game, and read your past ones.")
    segno.make(links[0]).terminal(compact=sys.stdout.encoding.lower() == "utf-8")


def _at_a_desktop() -> bool:
    """Elsewhere `webbrowser` might start a text browser over this terminal, or in a script."""
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    windows = sys.platform in ("darwin", "win32") or bool(display)
    return windows and sys.stdout.isatty() and "SSH_CONNECTION" not in os.environ

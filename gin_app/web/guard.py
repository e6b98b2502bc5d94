"""Keeps other users and other sites away from the table.

Any user of the computer can connect to a loopback port, so every path starts with a secret. Any
page in the same browser can send requests there too, which shows in `Origin` or `Sec-Fetch-Site`.
One that uses DNS rebinding to read the replies shows in `Host`.
"""

import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# On any port, since a tunnel such as `ssh -L` may give the page another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_SAFEGUARDS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def new_secret() -> str:
    return secrets.token_urlsafe(16)


@dataclass
class Secrets:
    """What the first part of a path may be."""

    local: str = field(default_factory=new_secret)  # For a browser on this computer.
    network: str | None = None  # For any other, under --lan.
    # It leads once to the local link. A browser is started with it, since other users can read the
    # arguments of a program.
    ticket: str | None = field(default_factory=new_secret)


class Guard:
    def __init__(self, app: ASGIApp, known: Secrets) -> None:
        self._app, self._known = app, known

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFEGUARDS)
            await send(message)

        given = scope["path"].removeprefix("/").partition("/")[0]
        await self._app_for(scope, given)({**scope, "root_path": f"/{given}"}, receive, send_safely)

    def _app_for(self, scope: Scope, given: str) -> ASGIApp:
        known, headers = self._known, Headers(scope=scope)
        if _same(given, known.ticket):
            known.ticket = None
            return RedirectResponse(f"/{known.local}/")
        if not (_same(given, known.local) or _same(given, known.network)):
            return PlainTextResponse("Open the link that gin play last printed.", 403)
        if scope["path"] == f"/{given}":
            return RedirectResponse(f"/{given}/")
        host = headers.get("host", "").lower()
        a_link = headers.get("sec-fetch-mode") == "navigate" and scope["path"] == f"/{given}/"
        from_our_page = (
            (given == known.network or _LOOPBACK.fullmatch(host))
            and headers.get("origin") in (None, f"http://{host}")
            and (a_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
        )
        if not from_our_page:
            return PlainTextResponse("Only the table's own page may ask.", 403)
        return self._app


def _same(given: str, secret: str | None) -> bool:
    if secret is None:
        return False
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())

"""Keeps other sites away from the table.

Any page in the same browser can send requests to loopback, and DNS rebinding can even give it the
replies. The first shows in `Origin` or `Sec-Fetch-Site`, the second in `Host`.
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# On any port, since a tunnel such as `ssh -L` may give the page another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_SAFEGUARDS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFEGUARDS)
            await send(message)

        refused = scope["type"] == "http" and not self._from_our_page(scope)
        app = PlainTextResponse("Only the table's own page may ask.", 403) if refused else self._app
        await app(scope, receive, send_safely)

    def _from_our_page(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        site = headers.get("sec-fetch-site", "none")
        a_link = headers.get("sec-fetch-mode") == "navigate" and scope["path"] == "/"
        return (
            _LOOPBACK.fullmatch(host) is not None
            and headers.get("origin") in (None, f"http://{host}")
            and (site in ("none", "same-origin") or a_link)
        )

"""Keeps other sites away from the table.

Any page in the same browser can send requests to loopback, and DNS rebinding can even give it the
replies. The first shows in `Origin` or `Sec-Fetch-Site`, the second in `Host`. On a network the
host may be anything, and a secret at the start of every path takes the place of that check.
"""

import re
import secrets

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


class Guard:
    def __init__(self, app: ASGIApp, secret: str = "") -> None:
        self._app, self._secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFEGUARDS)
            await send(message)

        app, root = self._app, f"/{self._secret}" * bool(self._secret)
        if scope["type"] == "http":
            first = scope["path"].removeprefix("/").partition("/")[0].encode(errors="replace")
            if root and not secrets.compare_digest(first, self._secret.encode()):
                app = PlainTextResponse("Open the link that gin play last printed.", 403)
            elif scope["path"] == root:
                app = RedirectResponse(f"{root}/")
            elif not self._from_our_page(scope, root):
                app = PlainTextResponse("Only the table's own page may ask.", 403)
        await app({**scope, "root_path": root}, receive, send_safely)

    def _from_our_page(self, scope: Scope, root: str) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        site = headers.get("sec-fetch-site", "none")
        a_link = headers.get("sec-fetch-mode") == "navigate" and scope["path"] == f"{root}/"
        return (
            bool(root or _LOOPBACK.fullmatch(host))
            and headers.get("origin") in (None, f"http://{host}")
            and (site in ("none", "same-origin") or a_link)
        )

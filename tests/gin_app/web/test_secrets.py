"""Nothing is served without a secret, with `--lan` or not. The tests stay on loopback."""

import re
import socket
from types import SimpleNamespace

import httpx
import pytest
import segno
import uvicorn

from gin_app.web import server
from gin_app.web.app import create_app
from gin_app.web.guard import Secrets
from gin_app.web.server import listen
from tests.gin_app import scenes

SECRET = "open-sesame"
PHONE = {"Host": "192.168.1.7:8000"}


@pytest.mark.parametrize("lan", [True, False])
def test_no_route_and_no_file_answers_without_the_secret(lan):
    secrets, headers = (Secrets(network=SECRET), PHONE) if lan else (Secrets(SECRET), {})
    with (
        scenes.sit() as session,
        scenes.served(session, secrets=secrets) as url,
        httpx.Client(base_url=url.removesuffix(f"{secrets.local}/"), trust_env=False) as client,
    ):
        paths = [re.sub("{.*?}", "1", route.path) for route in create_app(session).routes]
        for root in ("", "/open", f"/{SECRET}x", "/%E2%99%A5", f"/x/{SECRET}"):
            for path in (*paths, "/main.js"):
                for method in ("GET", "POST"):
                    reply = client.request(method, root + path, headers=headers)
                    assert (reply.status_code, SECRET in reply.text) == (403, False)
        for path in ("", "/", "/main.js", "/api/state"):
            assert client.get(SECRET + path, headers=headers, follow_redirects=True).is_success
        foreign = headers | {"Origin": "http://elsewhere.example"}
        assert client.get(f"{SECRET}/api/state", headers=foreign).status_code == 403
        assert client.get(f"{secrets.local}/api/state", headers=PHONE).status_code == 403


@pytest.mark.parametrize("lan", [True, False])
def test_only_the_flag_leaves_loopback_and_prints_a_code(monkeypatch, capsys, lan):
    hosts, coded, make = [], [], segno.make
    addresses = [
        SimpleNamespace(family=socket.AF_INET, address=a) for a in ("10.0.0.2", "192.168.1.7")
    ]
    monkeypatch.setattr(server.psutil, "net_if_addrs", lambda: {"wifi": addresses})
    monkeypatch.setattr(server.psutil, "net_if_stats", lambda: {"wifi": SimpleNamespace(isup=True)})
    monkeypatch.setattr(server, "listen", lambda port, host: hosts.append(host) or listen(port))
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(segno, "make", lambda link: coded.append(link) or make(link))
    monkeypatch.setattr(server.gc, "freeze", lambda: None)
    with scenes.sit() as session:
        for _ in range(2):
            server.serve(session, 0, open_browser=False, lan=lan)
    shown = capsys.readouterr().out
    assert hosts == ["0.0.0.0" if lan else "127.0.0.1"] * 2
    assert len({link.split("/")[3] for link in coded}) == 2 * lan  # A new secret each time.
    assert all(re.fullmatch(r"http://192.168.1.7:\d+/[\w-]{22}/", link) for link in coded)
    assert all(link in shown for link in coded)
    assert len(re.findall(r"The table is at http://127.0.0.1:\d+/[\w-]{22}/\n", shown)) == 2

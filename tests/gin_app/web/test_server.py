"""The browser table's server, without a browser."""

import mimetypes
import socket
import subprocess
import sys

import httpx
import pytest

from gin_app.session.folder import DataFolder
from gin_app.web.guard import Secrets
from gin_app.web.server import PORTS_KEPT, listen, listen_as_before, secret_for
from gin_env import InputError, View
from tests.gin_app import scenes

SETTINGS = {
    "opponent": "sharp",
    "preset": "classic",
    "target": 150,
    "single_hands": False,
    "big_gin": True,
}


@pytest.fixture
def client(home):
    scenes.save(home, scenes.NEAR_KNOCK)
    with (
        scenes.sit() as session,
        scenes.served(session) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        session.notices()
        yield client


def state(client):
    return client.get("/api/state").json()


def command(client, do, headers=None, **details):
    body = {"revision": state(client)["revision"], "do": do, **details}
    return client.post("/api/command", json=body, headers=headers)


def test_a_repeated_command_does_nothing(client):
    revision = state(client)["revision"]
    assert command(client, "attempt", move=View.TAKE).json()["drawn"] == "8h"
    undone = command(client, "undo").json()
    again = command(client, "attempt", move=View.TAKE, revision=revision)
    assert (again.status_code, again.json()) == (409, undone)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:PORT"},
        {"Host": "127.0.0.1:PORT.rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_another_origin_or_host_is_refused(client, headers):
    headers = {
        name: text.replace("PORT", str(client.base_url.port)) for name, text in headers.items()
    }
    before = state(client)
    assert client.get("/api/state", headers=headers).status_code == 403
    assert command(client, "attempt", headers, move=View.TAKE).status_code == 403
    assert state(client) == before


@pytest.mark.parametrize("host", ["localhost:PORT", "localhost", "127.0.0.1:9", "[::1]:8080"])
def test_our_own_page_is_served_by_any_loopback_name_and_from_a_link(client, host):
    host = host.replace("PORT", str(client.base_url.port))  # Through a tunnel, any port.
    own = {"Host": host, "Origin": f"http://{host}"}
    assert command(client, "attempt", own, move=View.TAKE).status_code == 200
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert "<title>Gin Rummy</title>" in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "name", ["tests.custom_agents:Copycat", "checkpoints/champion.safetensors"]
)
def test_the_page_chooses_only_among_the_opponents_on_offer(client, name):
    refused = command(client, "new_game", **{**SETTINGS, "opponent": name})
    assert (refused.status_code, state(client)["opponent"]) == (400, "Steady")
    assert command(client, "new_game", **SETTINGS).json()["settings"].items() >= SETTINGS.items()


@pytest.mark.parametrize(
    ("do", "details"),
    [
        ("close", {}),
        ("attempt", {}),
        ("attempt", {"move": 1.5}),
        ("resume", {"name": "../scene"}),
        ("bot_move", {}),
        ("next_hand", {}),
        ("adjust", {"pace": -1, "sort": "runs"}),
        ("new_game", {**SETTINGS, "target": 0}),
        ("new_game", {**SETTINGS, "seed": 1}),
        ("new_game", {**SETTINGS, "reveal": True}),
    ],
)
def test_a_bad_command_is_explained_and_changes_nothing(client, do, details):
    before, reply = state(client), command(client, do, **details)
    assert (reply.status_code, list(reply.json())) == (400, ["error"])
    assert state(client) == before


@pytest.mark.parametrize(
    ("body", "kind", "status"),
    [(b"{", "application/json", 400), (b" " * 9000, "application/json", 413), (b"{}", "a/b", 400)],
    ids=["broken", "long", "not JSON"],
)
def test_a_bad_body_is_refused(client, body, kind, status):
    reply = client.post("/api/command", content=body, headers={"Content-Type": kind})
    assert reply.status_code == status


def test_the_hand_in_play_cannot_be_reviewed(client):
    assert client.get("/api/review/1").json() == {
        "error": "A hand can be reviewed once it is over."
    }


def test_a_request_dropped_halfway_logs_nothing(client, caplog, capfd):
    head = f"POST {client.base_url.path}api/command HTTP/1.1\r\nHost: localhost\r\n"
    head += "Content-Type: application/json\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: 99\r\n\r\n{{".encode())
        state(client)  # By now the server is waiting for the rest.
    assert state(client) == state(client)
    assert (caplog.text, capfd.readouterr().err) == ("", "")


def test_a_style_sheet_is_one_whatever_the_system_says(request):
    mimetypes.add_type("text/plain", ".css")
    reply = request.getfixturevalue("client").get("/table.css")
    assert reply.headers["Content-Type"].startswith("text/css")


def test_the_latest_free_port_is_used_again_with_its_secret():
    database = DataFolder().database
    with listen(0) as first, listen(0) as second:
        ports = [each.getsockname()[1] for each in (first, second)]
    secrets = [secret_for(database, port) for port in ports]
    with listen_as_before(database) as one, listen_as_before(database) as two:
        assert [each.getsockname()[1] for each in (two, one)] == ports
        with listen_as_before(database) as three:
            assert three.getsockname()[1] not in ports
    assert [secret_for(database, port) for port in ports] == secrets
    for port in range(1, PORTS_KEPT + 1):
        secrets.append(secret_for(database, port))
    assert len({*secrets, secret_for(database, ports[0])}) == PORTS_KEPT + 3


def test_a_browser_is_started_with_a_link_that_works_once():
    secrets = Secrets()
    ticket = secrets.ticket
    with scenes.sit() as session, scenes.served(session, secrets=secrets) as url:
        link = url.replace(f"{secrets.local}/", ticket)
        first, again = (httpx.get(link, follow_redirects=True, trust_env=False) for _ in range(2))
    assert (first.url, first.status_code, again.status_code) == (url, 200, 403)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"target": 1.5}, "The target must be a whole number."),
        ({"target": None}, "The target must be a whole number."),
        ({"seed": 1}, "The table did not understand that request. Reload the page."),
    ],
)
def test_a_refusal_is_in_our_words(client, changes, words):
    assert command(client, "new_game", **SETTINGS | changes).json() == {"error": words}


def test_the_menu_describes_the_rules_in_force(client):
    command(
        client, "new_game", **SETTINGS | {"preset": "birch-cove:knock_limit=7", "big_gin": False}
    )
    assert client.get("/api/menu").json()["summary"] == "The knock limit is 7."


def test_a_port_in_use_is_named():
    with listen(0) as taken, pytest.raises(InputError, match="Cannot serve on port"):
        listen(taken.getsockname()[1])


@pytest.mark.parametrize("agents", [("champion", "sharp"), ("random", "champion")])
def test_no_request_waits_for_a_kernel(agents):
    # In a new process, since this one has loaded whatever earlier tests used.
    command = [sys.executable, "-m", "tests.gin_app.web.late_kernels", *agents]
    assert subprocess.check_output(command, text=True).split() == []


def test_the_coached_table_opens_without_torch():
    program = """
import sys
from gin_app.session import Session
from gin_app.session.warm_up import warm_up
import gin_app.web.server
with Session("champion") as session:
    warm_up(session)
    session.tutor.judge.load()
    print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"

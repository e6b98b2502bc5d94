"""The ports that the browser table has used, so that an open page finds its server again."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from gin_env.common.files import write_atomically

FILE = "ports.json"
KEPT = 4  # Several tables may be open at once.


class _Ports(BaseModel):
    version: Literal[1] = 1
    ports: list[Annotated[int, Field(ge=1, le=65535)]] = []


def recent_ports(home: Path) -> list[int]:
    """The latest first. Without the file a page needs a new address, and nothing is lost."""
    try:
        return _Ports.model_validate_json((home / FILE).read_bytes()).ports[:KEPT]
    except (OSError, ValidationError):
        return []


def remember_port(home: Path, port: int) -> None:
    ports = list(dict.fromkeys([port, *recent_ports(home)]))[:KEPT]
    with contextlib.suppress(OSError):
        write_atomically(home / FILE, _Ports(ports=ports).model_dump_json().encode())

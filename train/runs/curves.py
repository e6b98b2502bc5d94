"""TensorBoard curves. Written without torch's background thread, which would hide a full disk."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Curves:
    def __init__(self, folder: Path, first_step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        # Tells TensorBoard to drop what a killed run drew after its last save.
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, steps: int, measures: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in measures.items()]
        self._write(step=steps, summary=Summary(value=values))

    def _write(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

import signal
import sys
import time

import pytest

from gin_env.common import stopping
from gin_env.common.stopping import interrupt_on_signals, stop_on_signals, uninterrupted

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Needs SIGHUP.")


@pytest.fixture(params=["SIGINT", "SIGTERM", "SIGHUP"])
def number(request):
    """A stop signal, which is not ignored even if the tests run under nohup."""
    number = signal.Signals[request.param]
    previous = signal.signal(number, signal.SIG_DFL)
    yield number
    assert signal.signal(number, previous) == signal.SIG_DFL


def test_every_signal_interrupts_but_not_in_the_middle_of_a_save(number):
    steps = []

    def work():
        with interrupt_on_signals():
            with uninterrupted():
                signal.raise_signal(number)
                steps.append("saved")
            steps.append("went on")

    with pytest.raises(KeyboardInterrupt):
        work()
    assert steps == ["saved"]


def test_a_first_signal_asks_and_a_second_forces(number, monkeypatch):
    def work():
        with stop_on_signals("Resume it.", RuntimeError) as stop:
            signal.raise_signal(number)
            assert (stop.asked, stop.forced) == (True, False)
            stop.on_force.append(lambda: monkeypatch.setattr(stopping, "GRACE", 60))
            signal.raise_signal(number)
            time.sleep(60)

    monkeypatch.setattr(stopping, "GRACE", 0.05)
    with pytest.raises(RuntimeError, match=r"without saving.*\nResume it"):
        work()

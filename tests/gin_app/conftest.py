import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The data folder, so that no test touches a person's own saves."""
    monkeypatch.setenv("GIN_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    monkeypatch.setattr("gin_app.coach.prices.BUDGET", 3000)

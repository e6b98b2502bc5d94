import pytest

import train
from tests.train import small


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The folder of a small run that was left to finish. Copy it before changing it."""
    return train.run(small.config(), tmp_path_factory.mktemp("unbroken")).parent

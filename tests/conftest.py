import os

import pytest
from hypothesis import HealthCheck, settings

from fixtures import build_sample
from tests.forge.server import serving
from tests.support import IDENTITY, Fork

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """Tests see neither the CI that runs them nor the developer's git configuration."""
    prefixes = "GITHUB_ GITLAB_ CI_ PULL_ REPO_ JOB_ SRC_ GIT_ GH_ CARRYCHECK_ PRE_COMMIT FORCE_COLOR"
    for name in list(os.environ):
        if name.startswith(tuple(prefixes.split())):
            monkeypatch.delenv(name)
    for name, value in {**IDENTITY, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def fork(tmp_path):
    return Fork(tmp_path / "fork")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample fork, on its botched sync. Tests share it, so they only read it."""
    folder = tmp_path_factory.mktemp("sample") / "fork"
    build_sample.build(folder)
    return folder


@pytest.fixture
def forge():
    with serving() as server:
        yield server

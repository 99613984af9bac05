import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

from mcugen.cli import main
from mcugen.verification import examine, samples

SLOW_FOLDERS = ("headers", "importing", "integration")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the tests that need a compiler.")
    parser.addoption(
        "--thorough",
        action="store_true",
        help="Add the thorough tier, and verify on as many inputs as a user's run does.",
    )
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as a failure.")
    parser.addoption(
        "--no-public-data", action="store_true", help="Leave out tests that need MCUGEN_DATASETS."
    )


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        if config.getoption("--no-public-data") and "datasets" in item.fixturenames:
            return False
        if config.getoption("--quick") and (
            "need" in item.fixturenames or item.path.parent.name in SLOW_FOLDERS
        ):
            return False
        return config.getoption("--thorough") or not item.get_closest_marker("thorough")

    items[:] = filter(wanted, items)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def need():
    """Skip, with the reason, unless these programs are installed."""

    def check(*programs):
        for program in programs:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed; `make toolchains` installs it")

    return check


@pytest.fixture(scope="session")
def datasets():
    """The folder of public data, which is not part of the project."""
    if not os.environ.get("MCUGEN_DATASETS"):
        pytest.skip("MCUGEN_DATASETS does not name the folder of public data")
    return Path(os.environ["MCUGEN_DATASETS"]).resolve()


@pytest.fixture(autouse=True)
def fewer_random_inputs(request, monkeypatch):
    """Hundreds of headers are verified, so below the thorough tier each gets a tenth of the inputs."""
    if not request.config.getoption("--thorough"):
        monkeypatch.setattr(samples, "_EFFORT", samples._EFFORT // 10)
        monkeypatch.setattr(examine, "_CHIP_ROWS", examine._CHIP_ROWS // 5)


@pytest.fixture(autouse=True)
def seeded():
    """An estimator with no random_state draws from NumPy's global generator."""
    np.random.seed(0)


@pytest.fixture
def run():
    """Run a command as a user would, and check its exit status."""

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, [str(each) for each in arguments], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke

import os
import tempfile
from pathlib import Path

# Before any Hugging Face library reads them: no test touches the user's caches, login or data.
os.environ["STS_CACHE_DIR"] = (_cache := tempfile.TemporaryDirectory()).name
os.environ["HF_MODULES_CACHE"] = os.path.join(_cache.name, "modules")
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # or idle torch threads spin, and starve the other test process
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
_DATA = Path(os.environ.pop("STS_DATA_DIR", None) or Path(__file__).parents[2] / "shared" / "data")

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from modeling_stscnngru import Scorer  # noqa: E402
from modeling_stscnngru.cli.main import main  # noqa: E402

from .support import tiny  # noqa: E402
from .support.hub import StandInHub  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not (_DATA / "stsbenchmark").is_dir():
        pytest.skip("the STS files are not here; set STS_DATA_DIR")
    return _DATA


@pytest.fixture(scope="session")
def small_data(tmp_path_factory):
    return tiny.data_folder(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory):
    return tiny.vector_file(tmp_path_factory.mktemp("vectors") / "vectors.txt")


@pytest.fixture(scope="session")
def bundled():
    return Scorer.from_pretrained()


@pytest.fixture(scope="session", params=["paper", "hcti", "multilingual"])
def any_preset(request, bundled):
    return bundled if request.param == "multilingual" else tiny.scorer(request.param)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its exit code, output and messages."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must fail with one line and no output, and returns that line."""

    def run(*arguments):
        code, out, err = cli(*arguments)
        errors = [line for line in err.splitlines() if "error:" in line]
        assert (code != 0, out, len(errors), "Traceback" in err) == (True, "", 1, False), err
        return errors[0]

    return run


@pytest.fixture
def hub(tmp_path):
    with StandInHub(tmp_path / "hub-home") as server:
        yield server

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The tests already use every core, and idle BLAS threads would spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the command line. A thread that returns from a kernel or a query would otherwise wait 5 ms.
sys.setswitchinterval(0.0002)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    """The tests neither read nor fill the developer's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARQLMINE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "expected").is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def films(shared):
    return sorted((shared / "data/dbpedia-films").glob("*.nt.gz"))


def pytest_collection_finish():
    """The garbage collector need not scan the imported libraries again in every full pass."""
    gc.freeze()


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        print(f"\n{len(skipped)} tests were skipped, which CI does not allow")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

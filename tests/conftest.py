import gc

import pytest
from hypothesis import HealthCheck, Phase, settings
from threadpoolctl import threadpool_limits

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failed selection takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _tests_share_the_cores():
    import scipy.linalg  # noqa: F401 (loads the second BLAS)

    gc.freeze()  # or every full collection would walk all the imports and the collected tests
    gc.set_threshold(20_000)
    with threadpool_limits(1):
        yield

import os
import tempfile

import pytest

# Tests neither read nor fill the user's cache, and host arrays are simulated on every machine.
_cache = tempfile.TemporaryDirectory(prefix="warpfold-cache-")
os.environ["WARPFOLD_CACHE_DIR"] = _cache.name
os.environ["WARPFOLD_DEVICE"] = "sim"


@pytest.fixture(scope="session", autouse=True)
def _remove_cache():
    yield
    _cache.cleanup()


@pytest.fixture
def cuda():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Where tensors live. Those on the CPU go to the simulator."""
    import torch

    torch.manual_seed(0)
    torch.compiler.reset()
    return request.getfixturevalue("cuda") if request.param == "cuda" else "cpu"

import numpy as np
import pytest
from programs import Runner

STRATEGIES = ["auto", "warp-reduction", "vector-distribute"]
SIMULATED_TARGETS = ["sm_90", "gfx942"]


def pytest_addoption(parser):
    parser.addoption("--device", default="sim", help="sim (the default), cuda or hip")
    parser.addoption("--target", action="append", help="a chip to test; may be repeated")
    parser.addoption("--strategy", action="append", help="a strategy to test; may be repeated")


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    if "target" in metafunc.fixturenames:
        default = SIMULATED_TARGETS if option("device") == "sim" else ["native"]
        metafunc.parametrize("target", option("target") or default)
    if "strategy" in metafunc.fixturenames:
        metafunc.parametrize("strategy", option("strategy") or STRATEGIES)


@pytest.fixture
def device(request):
    return request.config.getoption("device")


@pytest.fixture
def device_flags(device, target):
    return [f"--device={device}"] + ([] if target == "native" else [f"--target={target}"])


@pytest.fixture
def run(device_flags, strategy, tmp_path):
    return Runner([*device_flags, f"--strategy={strategy}"], tmp_path)


@pytest.fixture
def whole():
    """Makes arrays of whole numbers, whose sums are exact in any order."""
    generator = np.random.default_rng(0)
    return lambda low, high, shape, dtype: generator.integers(low, high + 1, shape).astype(dtype)

import pytest
from support import ARCHS
from triton_hcu_fix import sim


@pytest.fixture(params=ARCHS)
def chip(request):
    """An active simulated device. Noise and random turns give a wrong kernel no place to hide,
    and every kernel that runs on it is also a test that race detection raises no false alarm."""
    with sim.device(request.param, seed=1, noise=True, races=True, progress=False) as device:
        yield device

"""`torch.empty` and its relatives give noise on the simulated device, as a card's used memory does."""

import pytest
import torch
import triton
import triton.language as tl
from triton_hcu_fix import sim

MAKERS = {
    "empty": lambda x: torch.empty(64, device="cuda"),
    "empty_like": torch.empty_like,
    "empty_strided": lambda x: torch.empty_strided((8, 8), (1, 9), device="cuda"),
    "empty_permuted": lambda x: torch.empty_permuted((8, 8), (1, 0), device="cuda"),
    "new_empty": lambda x: x.new_empty(64),
    "new_empty_strided": lambda x: x.new_empty_strided((8,), (2,)),
    "new": lambda x: x.new(8, 8),
    "aten": lambda x: torch.ops.aten.empty_like.default(x),
    "default device": lambda x: on_default_device(),
    "resize_": lambda x: x.resize_(1 << 20)[64:],
    "more than a block": lambda x: torch.empty(300_001, device="cuda"),
}


def on_default_device():
    with torch.device("cuda"):
        return torch.empty(64)


@pytest.fixture
def device():
    with sim.device(cuda=True) as device:
        yield device


@pytest.mark.parametrize("name", MAKERS)
def test_every_element_is_far_from_zero(device, name):
    x = torch.zeros(64, device="cuda")
    made = MAKERS[name](x)
    assert made.is_cuda and not (made.abs() < 1e18).any()
    assert not x[:64].any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.int32, torch.int64])
def test_in_every_type_and_with_both_signs(device, dtype):
    made = torch.empty(64, dtype=dtype, device="cuda")
    assert not (made.abs() < 100).any() and (made > 0).any() and (made < 0).any()


def test_what_has_a_value_or_no_memory_is_left_alone(device):
    assert set(torch.empty(64, dtype=torch.bool, device="cuda").view(torch.uint8).tolist()) == {0, 1}
    x = torch.ones(2, device="cuda")
    assert x.new([3, 4]).tolist() == [3, 4] and torch.empty_like(x, device="meta").is_meta
    assert torch.vmap(torch.empty_like)(x).shape == (2,) and x.to_sparse().new_empty(2).is_sparse


def test_the_seed_replays_it_and_torchs_own_numbers_do_not_move():
    def drawn(seed):
        with sim.device(seed=seed, cuda=True):
            state = torch.get_rng_state(), torch.cuda.get_rng_state()
            pair = [torch.empty(4, dtype=torch.int32, device="cuda").tolist() for _ in range(2)]
            assert all(map(torch.equal, state, (torch.get_rng_state(), torch.cuda.get_rng_state())))
            return pair

    first, second = drawn(1)
    assert first != second and drawn(1) == [first, second] != drawn(2)


@triton.jit
def accumulate(out):
    tl.atomic_add(out + tl.arange(0, 64), 1.0)


def test_a_sum_into_an_uninitialised_tensor_is_wrong(device):
    for make, right in ((torch.empty, 0), (torch.zeros, 64)):
        out = make(1 << 20, device="cuda")
        accumulate[(4,)](out)
        assert (out[:64] == 4).sum() == right


def test_an_untested_torch_gets_a_warning(monkeypatch):
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.99.0+cpu"))
    with pytest.warns(RuntimeWarning, match=r"not tested with torch 2\.99"), sim.device(cuda=True):
        pass

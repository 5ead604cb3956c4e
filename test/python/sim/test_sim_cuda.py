"""With `cuda=True`, torch code that was written for a GPU runs unchanged."""

import copy
import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import triton
from sim_kernels import gather_through_table, poke, scale
from torch._subclasses import FakeTensorMode
from torch.overrides import _pop_mode_temporarily
from torch.utils.checkpoint import checkpoint
from triton_hcu_fix import sim
from triton_hcu_fix.sim import _torch
from triton_hcu_fix.sim._patches import patched


@pytest.fixture(autouse=True)
def device():
    with sim.device(cuda=True) as device:
        yield device


def in_default_device():
    with torch.device("cuda"):
        return torch.zeros(4)


def from_a_file(saved_from, **options):
    file = io.BytesIO()
    torch.save(torch.zeros(4, device=saved_from), file)
    file.seek(0)
    return torch.load(file, **options)


def in_thread():
    with ThreadPoolExecutor() as pool:
        return pool.submit(lambda: torch.zeros(4, device="cuda")).result()


WAYS_TO_THE_DEVICE = {
    "name": lambda: torch.zeros(4, device="cuda"),
    "name and index": lambda: torch.full((4,), 0.0, device="cuda:0"),
    "index": lambda: torch.zeros(4, device=torch.cuda.current_device()),
    "object": lambda: torch.tensor([0.0] * 4, device=torch.device("cuda")),
    "driver": lambda: torch.zeros(4, device=triton.runtime.driver.active.get_active_torch_device()),
    "cuda()": lambda: torch.zeros(4, pin_memory=True).cuda(non_blocking=True),
    "to": lambda: torch.zeros(4, dtype=torch.int8).to("cuda", torch.float32),
    "to by keyword": lambda: torch.zeros(4).to(dtype=torch.float32, device="cuda"),
    "to a tensor": lambda: torch.zeros(4).to(torch.ones(1, device="cuda")),
    "type_as": lambda: torch.zeros(4).type_as(torch.ones(1, device="cuda")),
    "load": lambda: from_a_file("cpu", map_location="cuda"),
    "save and load": lambda: from_a_file("cuda"),
    "like": lambda: torch.zeros_like(torch.ones(4, device="cuda")),
    "new": lambda: torch.ones(1, device="cuda").new_zeros(4),
    "its device": lambda: torch.zeros(4, device=torch.ones(1).cuda().device),
    "arithmetic": lambda: torch.cat([torch.ones(2, device="cuda")] * 2).sort().values.half().float() * 0,
    "as_tensor": lambda: torch.as_tensor(np.zeros(4, np.float32), device="cuda"),
    "generator": lambda: 0 * torch.rand(4, device="cuda", generator=torch.Generator("cuda").manual_seed(1)),
    "module": lambda: 0 * torch.nn.Linear(4, 4).cuda().bias.data,
    "module to": lambda: 0 * torch.nn.Linear(4, 4).to("cuda").bias.data,
    "default device": in_default_device,
    "thread": in_thread,
}


@pytest.mark.parametrize("way", WAYS_TO_THE_DEVICE)
def test_a_tensor_gets_to_the_device(way):
    out = WAYS_TO_THE_DEVICE[way]()
    assert out.is_cuda and not out.is_cpu and out.device == torch.device("cuda:0")
    poke[(1,)](out, 3)
    torch.cuda.synchronize()
    torch.testing.assert_close(out.cpu(), torch.tensor([0.0, 0, 0, 7]))


def test_crossing_copies_and_staying_does_not():
    array = np.zeros(4, np.float32)
    host = torch.from_numpy(array)
    out = host.cuda()
    assert out.cuda() is out and out.to("cuda") is out and host.cpu() is host
    earlier = [out.cpu(), out.to("cpu"), torch.empty(4).copy_(out)]
    for tensor in (out, host.to("cuda"), torch.as_tensor(array, device="cuda")):
        poke[(1,)](tensor, 3)
    assert out[3] == 7
    assert not any(tensor.any() or tensor.is_cuda for tensor in (host, *earlier))


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        assert x.is_cuda
        out = torch.empty(64, device="cuda")
        scale[(1,)](x.contiguous(), out, 64, 1, 2.0, BLOCK=64)
        return out

    backward = forward


def test_a_custom_backward_launches_too(device):
    x = torch.randn(64, device="cuda", requires_grad=True)
    Double.apply(x).sum().backward()
    assert x.grad.is_cuda and (x.grad == 2).all()
    assert device.launches == 2


def test_a_tensor_whose_address_was_taken_can_be_reached():
    rows = torch.tensor([[5], [6]], dtype=torch.int32, device="cuda")
    table = torch.tensor([row.data_ptr() for row in rows], device="cuda")
    out = torch.zeros(2, dtype=torch.int32, device="cuda")
    gather_through_table[(2,)](table, out)
    assert out.tolist() == [5, 6]


def test_an_earlier_launchs_argument_stays_out_of_reach():
    other, out = (torch.zeros(4, dtype=torch.int32, device="cuda") for _ in range(2))
    poke[(1,)](other, 3)
    with pytest.raises(sim.FaultError):
        gather_through_table[(1,)](torch.tensor([other.numpy().ctypes.data], device="cuda"), out)


def test_streams_events_and_properties():
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
        start.record()
        poke[(1,)](torch.zeros(4, device="cuda"), 3)
        end.record()
    torch.cuda.current_stream().synchronize()
    assert start.elapsed_time(end) > 0
    assert torch.cuda.is_available() and torch.cuda.get_device_name() == "simulated gfx90a"
    with sim.device(resident=5):
        assert torch.cuda.get_device_properties(0).multi_processor_count == 5


def test_seeding_the_device_repeats_its_numbers():
    def draw():
        torch.cuda.manual_seed(3)
        return torch.randn(4, device="cuda").tolist()

    assert draw() == draw()


def test_restoring_the_random_state_replays_the_numbers():
    torch.cuda.manual_seed(7)
    assert torch.cuda.initial_seed() == 7
    state, states = torch.cuda.get_rng_state(), torch.cuda.get_rng_state_all()
    first = torch.rand(4, device="cuda")
    torch.cuda.set_rng_state(state)
    assert torch.equal(torch.rand(4, device="cuda"), first)
    torch.cuda.set_rng_state_all(states)
    assert torch.equal(torch.rand(4, device="cuda"), first)


def test_housekeeping_calls_need_no_gpu():
    torch.cuda.set_per_process_memory_fraction(0.5)
    torch.cuda._sleep(10)
    assert torch.cuda.current_stream().device_index == 0
    assert "simulated" in torch.cuda.memory_summary()


def test_a_stream_has_what_libraries_ask_of_it():
    stream = torch.cuda.Stream(priority=-1)
    torch.zeros(1, device="cuda").record_stream(stream)
    assert stream.priority == -1 and torch.cuda.current_stream() == torch.cuda.default_stream()
    assert torch._C._cuda_getCurrentRawStream(0) == stream.cuda_stream


def test_a_mix_of_sides_is_warned_of_only_where_a_card_refuses_it():
    host, index = torch.zeros(4, 2), torch.tensor([1], device="cuda")
    with _torch.warning_of_lenience(), warnings.catch_warnings():
        warnings.simplefilter("error")
        for refused, cause in [
            (lambda: host[:, index], "host tensor is indexed"),
            (lambda: host.__setitem__(index, 1), "host tensor is indexed"),
            (lambda: F.embedding(index.cpu(), host.cuda()), "both the host and the device"),
            (lambda: torch.rand(2, device="cuda", generator=torch.Generator()), "generator of the host"),
        ]:
            with pytest.raises(RuntimeWarning, match=cause):
                refused()
        host[index[0]] = host.cuda()[index.cpu()][0]
        torch.rand(2, device="cuda", generator=torch.Generator("cuda"))


def test_it_is_a_hip_card_with_one_device():
    assert torch.version.hip and torch.version.cuda is None
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.zeros(1, device="cuda:1")
    with pytest.raises(NotImplementedError, match="cannot run a CUDA graph"):
        torch.cuda.CUDAGraph()


def test_the_generator_holds_a_seed_and_an_offset_that_libraries_advance():
    torch.manual_seed(5)
    host_state = torch.get_rng_state()
    generator = torch.cuda.default_generators[torch.cuda.current_device()]
    first = torch.rand(4, device="cuda")
    state = generator.get_state()
    assert not state.is_cuda and state.view(torch.int64).tolist() == [5, 4]
    state.view(torch.int64)[1] += 8
    generator.set_state(state)
    assert generator.get_offset() == 12 and not torch.equal(torch.rand(4, device="cuda"), first)
    assert torch.equal(torch.get_rng_state(), host_state)
    own = copy.deepcopy(torch.Generator("cuda").manual_seed(5))
    assert own.device == first.device and isinstance(own, torch.Generator)
    assert torch.equal(torch.rand(4, device="cuda", generator=own), first)
    with pytest.raises(RuntimeError, match="wrong size"):
        own.set_state(host_state)


def test_a_checkpoint_replays_its_dropout():
    x = torch.ones(64, device="cuda", requires_grad=True)
    y = checkpoint(lambda x: F.dropout(x * torch.ones(1, device="cuda")), x, use_reentrant=False)
    y.sum().backward()
    assert torch.equal(x.grad, y) and 0 < y.count_nonzero() < 64


AUTOCAST = {
    "matmul": lambda wide, half: wide @ wide,
    "linear": lambda wide, half: F.linear(wide, half),
    "convolution": lambda wide, half: F.conv1d(wide.unsqueeze(0), wide.unsqueeze(2)),
    "einsum": lambda wide, half: torch.einsum("ij,jk", wide, half),
    "softmax": lambda wide, half: half.softmax(0),
    "layer_norm": lambda wide, half: F.layer_norm(half, (4,)),
    "sum": lambda wide, half: half.sum(),
    "sum to a type": lambda wide, half: half.sum(dtype=torch.float64),
    "exp": lambda wide, half: half.exp(),
    "widest": lambda wide, half: torch.tensordot(wide, half),
    "widest of halves": lambda wide, half: torch.tensordot(half, half),
    "not listed": lambda wide, half: half.relu(),
    "doubles": lambda wide, half: wide.double() @ wide.double(),
}


@pytest.mark.parametrize("operation", AUTOCAST)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_autocast_gives_the_types_that_torchs_own_does(operation, dtype):
    def result_type():
        with torch.autocast("cuda", dtype):
            return AUTOCAST[operation](
                *(torch.empty(4, 4, device="cuda", dtype=t) for t in (None, dtype))
            ).dtype

    # A fake tensor really is "cuda" to the dispatcher, so torch's own autocast takes it.
    with (
        _pop_mode_temporarily(),
        patched(torch.cuda, is_available=lambda: False),
        patched(torch.cuda.amp.common, amp_definitely_not_available=lambda: False),
        FakeTensorMode(),
    ):
        expected = result_type()
    assert result_type() == expected


def test_autocast_leaves_the_host_alone():
    with torch.autocast("cuda"):
        assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.float32


ACCUMULATIONS = {
    "layer_norm": (lambda x, w, b: F.layer_norm(x, (64,), w, b), [(2000, 64), (64,), (64,)]),
    "embedding": (lambda w: F.embedding(torch.arange(4000) % 4, w), [(4, 8)]),
    "embedding_bag": (lambda w: F.embedding_bag(torch.arange(4000)[None] % 4, w), [(4, 8)]),
    "prod": (lambda x: (x.detach() + 0.5).prod(0) + 0 * x[0], [(20, 64)]),
    "avg_pool3d": (lambda x: F.avg_pool3d(x, 8), [(1, 2, 16, 16, 16)]),
}


@pytest.mark.parametrize("operation", ACCUMULATIONS)
def test_half_precision_accumulates_in_float32(operation):
    function, shapes = ACCUMULATIONS[operation]

    def results(dtype):
        torch.manual_seed(0)
        inputs = [(torch.randint(64, shape) / 64).to("cuda", dtype).requires_grad_() for shape in shapes]
        output = function(*inputs)
        return output, *torch.autograd.grad(output, inputs, torch.randn(output.shape).half().to(output))

    for narrow, wide in zip(results(torch.float16), results(torch.float32), strict=True):
        assert torch.equal(narrow, wide.half())

"""Operators that are registered for CUDA run their kernels on device tensors, and only on those."""

import contextlib

import pytest
import torch
import torch.nn.functional as F
from sim_kernels import scale
from triton_hcu_fix import sim

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*Overriding a previously registered kernel")


@pytest.fixture
def device():
    with sim.device(cuda=True) as device:
        yield device


@contextlib.contextmanager
def overriding(name, kernel, key="CUDA", namespace="aten"):
    library = torch.library.Library(namespace, "IMPL")
    library.impl(name, kernel, key)
    try:
        yield
    finally:
        library._destroy()


def times(factor, x, wrap=lambda kernel: kernel):
    """A launch. The tests choose factors that torch's own operator would not give."""
    assert x.is_cuda
    out = torch.empty(x.shape, device="cuda")
    wrap(scale)[(1,)](x.contiguous(), out, x.numel(), 1, float(factor), BLOCK=64)
    return out


def ones(**options):
    return torch.ones(4, **{"device": "cuda", **options})


def test_an_override_runs_on_the_device_only_and_while_its_library_lives(device):
    with overriding("neg", lambda x: times(3, x)):
        result = -ones()
        assert result.is_cuda and result.tolist() == [3] * 4
        assert (-torch.ones(4)).tolist() == [-1] * 4
        assert torch.ops.aten.neg(ones()).tolist() == [3] * 4
    assert (-ones()).tolist() == [-1] * 4
    assert device.launches == 2


@pytest.mark.skipif(torch.__version__ < "2.13", reason="this torch refuses a second override")
def test_a_second_override_hides_the_first_while_it_lives(device):
    with overriding("neg", lambda x: times(3, x)):
        with overriding("neg", lambda x: times(5, x)):
            assert ones().neg().tolist() == [5] * 4
        assert ones().neg().tolist() == [3] * 4


class Negate(torch.nn.Module):
    def forward(self, x):
        return -x


@pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")
def test_torchscript_runs_an_override_or_refuses(device):
    with overriding("neg", lambda x: times(3, x)):
        for script in (torch.jit.trace(lambda x: -x, ones()), torch.jit.script(Negate())):
            result = script(ones())
            assert result.is_cuda and result.tolist() == [3] * 4
            assert script(torch.ones(4)).tolist() == [-1] * 4
    with (
        overriding("square", lambda x: times(3, x)),
        pytest.raises(NotImplementedError, match="cannot record"),
    ):
        torch.jit.trace(lambda x: x.square(), ones())


REACHED = {
    "a composite": ("square", lambda x: times(3, x), lambda: ones().square()),
    "under a composite": ("neg", lambda x: times(3, x), lambda: ones().negative()),
    "under a backend's composite": (
        "sort.stable",
        lambda x, **options: (times(3, x), x.long()),
        lambda: ones().sort().values,
    ),
    "under Python code": ("div.Tensor", lambda x, y: times(3, x), lambda: F.normalize(ones(), dim=0)),
    "with a number": ("remainder.Tensor", lambda x, y: times(y, x), lambda: ones() % torch.tensor(3)),
    "a factory": (
        "arange",
        lambda n, device, **options: times(3, torch.ones(n, device=device)),
        lambda: torch.arange(4, device="cuda"),
    ),
    "a conversion": ("_to_copy", lambda x, **options: times(3, x), lambda: ones().to(torch.float64)),
    "a card's dropout": (
        "native_dropout",
        lambda x, p, train: (times(3, x), x > 0),
        lambda: F.dropout(ones()),
    ),
    "under vmap": ("neg", lambda x: times(3, x), lambda: torch.vmap(torch.neg)(ones())),
}


@pytest.mark.parametrize("early", [False, True], ids=["inside", "before"])
@pytest.mark.parametrize("way", REACHED)
def test_an_override_is_reached_as_on_a_card(way, early):
    name, kernel, call = REACHED[way]
    device, override = sim.device(cuda=True), overriding(name, kernel)
    with override if early else device, device if early else override:
        result = call()
        assert result.is_cuda and result.tolist() == [3] * 4
    assert device.launches == 1


def test_an_earlier_override_may_end_while_the_device_is_open():
    with contextlib.ExitStack() as override:
        override.enter_context(overriding("neg", lambda x: times(3, x)))
        with sim.device(cuda=True):
            override.close()
            assert (-ones()).tolist() == [-1] * 4


def test_an_override_may_name_an_operator_that_this_torch_lacks(device):
    with overriding("of_a_newer_torch", print), overriding("neg.newer", print):
        assert (-ones()).tolist() == [-1] * 4


def test_a_host_scalar_stays_on_the_host(device):
    seen, scalar = [], torch.tensor(2.0)
    with overriding("mul.Tensor", lambda x, y: seen.append(y.device.type) or times(3, x)):
        ones() * scalar
    assert seen == ["cpu"] and not scalar.is_cuda


@pytest.mark.skipif(not hasattr(torch.library, "get_kernel"), reason="this torch has no get_kernel")
def test_an_override_can_fall_back_on_torchs_own(device):
    composite = torch._C.DispatchKeySet(torch._C.DispatchKey.CompositeExplicitAutograd)
    negate = torch.library.get_kernel("aten::neg", "CUDA")

    def convert(x, **options):
        return torch.ops.aten._to_copy.default.redispatch(composite, x, **{**options, "device": x.device})

    with overriding("_to_copy", convert), overriding("neg", lambda x: negate.call_boxed(composite, x)):
        result = -ones().double()
        assert result.is_cuda and result.dtype == torch.float64 and result.tolist() == [-1] * 4


@pytest.mark.parametrize("start", ["cuda", "cpu"])
@pytest.mark.parametrize("end", ["cuda", "cpu"])
def test_backward_runs_overrides_on_its_device_nodes_only(device, start, end):
    leaf, seen = torch.zeros(4, device=start, requires_grad=True), []
    middle = leaf.tanh().cuda().tanh()
    middle.register_hook(lambda gradient: seen.append(gradient.is_cuda))
    with overriding("tanh_backward", lambda gradient, output: times(3, gradient)):
        middle.to(end).tanh().sum().backward()
    on_device = 1 + [start, end].count("cuda")
    assert leaf.grad.tolist() == [3**on_device] * 4 and device.launches == on_device
    assert leaf.grad.device.type == start and seen == [True]


@pytest.mark.parametrize("key", ["AutogradCUDA", "Autograd"])
@pytest.mark.parametrize("early", [False, True], ids=["inside", "before"])
def test_an_override_with_its_own_backward(key, early):
    class Triple(torch.autograd.Function):
        forward = backward = staticmethod(lambda context, x: times(3, x))

    device, override = sim.device(cuda=True), overriding("neg", Triple.apply, key)
    with override if early else device, device if early else override:
        x = ones(requires_grad=True)
        (gradient,) = torch.autograd.grad((-x).sum(), x)
        assert gradient.is_cuda and gradient.tolist() == [3] * 4
    assert device.launches == 2


@torch.library.custom_op("sim_test::only_cuda", mutates_args=(), device_types="cuda")
def only_cuda(x: torch.Tensor) -> torch.Tensor:
    return times(3, x)


@torch.library.custom_op("sim_test::anywhere", mutates_args=())
def anywhere(x: torch.Tensor) -> torch.Tensor:
    return times(3, x)


@torch.library.custom_op("sim_test::with_fallback", mutates_args=())
def with_fallback(x: torch.Tensor) -> torch.Tensor:
    return x + 1


def traceable(x: torch.Tensor) -> torch.Tensor:
    return times(3, x, torch.library.wrap_triton)


with_fallback.register_kernel("cuda", lambda x: times(3, x))
CUSTOM = [only_cuda, anywhere, with_fallback]
if hasattr(torch.library, "triton_op"):  # From torch 2.6 on.
    CUSTOM.append(torch.library.triton_op("sim_test::traceable", traceable, mutates_args=()))
for each in CUSTOM:
    each.register_autograd(lambda context, gradient, operator=each: operator(gradient))


@pytest.mark.parametrize("operator", CUSTOM, ids=lambda operator: operator._name)
def test_a_custom_operator_runs_forward_and_backward(device, operator):
    x = ones(requires_grad=True)
    y = getattr(torch.ops.sim_test, operator._name)(operator(x))
    y.sum().backward()
    assert y.is_cuda and y.tolist() == x.grad.tolist() == [9] * 4
    assert device.launches == 4


def test_a_custom_operator_keeps_its_host_kernel(device):
    assert with_fallback(torch.ones(4)).tolist() == [2] * 4
    with pytest.raises(NotImplementedError):
        only_cuda(torch.ones(4))


def test_a_custom_factory(device):
    @torch.library.custom_op("sim_test::threes", mutates_args=(), device_types="cuda")
    def threes(n: int, device: torch.device) -> torch.Tensor:
        return times(3, torch.ones(n, device=device))

    result = threes(4, torch.device("cuda"))
    assert result.is_cuda and result.tolist() == [3] * 4


def test_a_kernel_in_machine_code_raises(device):
    native = torch._C._dispatch_library("FRAGMENT", "sim_test", "")
    native.def_("native(Tensor x) -> Tensor")
    for key in ("CPU", "CUDA"):
        native.impl_t_t("native", key, "registered at extension.cpp:1")
    assert torch.ops.sim_test.native(torch.ones(1)) == 1
    with pytest.raises(NotImplementedError, match="sim_test::native: its CUDA kernel is machine code"):
        torch.ops.sim_test.native(ones())


def test_a_sparse_override_raises(device):
    sparse = ones().to_sparse()
    assert (-sparse).is_cuda
    with overriding("neg", lambda x: x, "SparseCUDA"), pytest.raises(NotImplementedError, match="SparseCUDA"):
        torch.neg(sparse)


def test_attention_raises_if_a_card_might_choose_an_override(device):
    x = torch.ones(1, 1, 4, 8, device="cuda")
    assert F.scaled_dot_product_attention(x, x, x).is_cuda
    with overriding("_flash_attention_forward", print), pytest.raises(NotImplementedError, match="your aten"):
        F.scaled_dot_product_attention(x, x, x)

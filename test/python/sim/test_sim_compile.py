"""`torch.compile` runs Inductor's Triton kernels on the executor."""

import sys
from pathlib import Path

import pytest
import support
import torch
from sim_kernels import scale
from triton_hcu_fix import sim
from triton_hcu_fix.sim import _interception

SCRIPT = Path(__file__).parent / "scripts" / "compiled.py"
#: Autotuning would compile each kernel several times.
QUICK = {"triton.autotune_pointwise": False}

pytestmark = pytest.mark.one_triton


@pytest.fixture
def device():
    with sim.device(cuda=True, resident=64) as device:
        yield device
    torch.compiler.reset()


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, options={**QUICK, **options})


def test_a_function_for_a_card_runs_forward_and_backward(device):
    def function(x, weight):
        assert x.is_cuda and x.device.type == "cuda"
        with torch.cuda.device(x.device):
            ramp = torch.arange(8, device=x.device) + torch.ones(8, device="cuda").cuda().to("cuda")
        return (x @ weight + ramp).sin()

    x, weight = (torch.randn(8, 8, device="cuda", requires_grad=True) for _ in range(2))
    result = compiled(function)(x, weight)
    assert device.launches == 1 and device.last.kernel.startswith("triton_poi")
    gradients = torch.autograd.grad(result.sum(), (x, weight))
    assert device.launches == 2
    expected = function(x, weight)
    torch.testing.assert_close(
        (result, gradients), (expected, torch.autograd.grad(expected.sum(), (x, weight)))
    )


def test_a_cooperative_reduction(device):
    x = torch.randint(9, (1 << 15,), device="cuda", dtype=torch.int32)
    assert compiled(torch.sum, **{"triton.cooperative_reductions": True})(x) == x.sum()
    assert max(device.last.grid) > 1 and device.last.counters.atomics


def test_a_split_scan(device):
    x = torch.randint(9, (1 << 17,), device="cuda").float()
    assert torch.equal(compiled(lambda x: x.cumsum(0))(x), x.cumsum(0))
    assert device.last.kernel.startswith("triton_spl") and max(device.last.grid) > 1


@torch.library.custom_op("sim_compile::triple", mutates_args=(), device_types="cuda")
def triple(x: torch.Tensor) -> torch.Tensor:
    assert x.is_cuda
    out = torch.empty(x.shape, device="cuda")
    scale[(1,)](x, out, x.numel(), 1, 3.0, BLOCK=64)
    return out


triple.register_fake(torch.empty_like)


@torch.library.triton_op("sim_compile::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    torch.library.wrap_triton(scale)[(1,)](x, out, x.numel(), 1, 2.0, BLOCK=64)
    return out


def test_the_programs_own_kernels_run_inside_a_graph(device):
    def function(x):
        out = torch.empty_like(x)
        scale[(1,)](double(triple(x + 1)), out, 4, 1, 5.0, BLOCK=64)
        return out

    result = compiled(function)(torch.ones(4, device="cuda"))
    assert result.is_cuda and result.tolist() == [60] * 4 and device.launches == 4


def test_autocast_holds_inside_a_graph(device):
    x = torch.ones(4, 4, device="cuda")
    with torch.autocast("cuda"):
        product, total = compiled(lambda x: (x @ x, (x @ x).sum()))(x)
    assert (product.dtype, total.dtype, total.item()) == (torch.float16, torch.float32, 64)


def test_results_are_on_the_side_that_they_would_be(device):
    function = torch.compile(lambda x: (x + 1, (x + 1).cpu()), options=QUICK)
    assert [result.is_cuda for result in function(torch.ones(4, device="cuda"))] == [True, False]
    assert device.launches == 1
    assert [result.is_cuda for result in function(torch.ones(4))] == [False, False]


def test_no_chip_or_setting_is_served_anothers_graph(device):
    function, x = compiled(lambda x: x + 1), torch.ones(4, device="cuda")
    function(x)
    with support.stock(), pytest.raises(ValueError, match=r"call torch\.compiler\.reset"):
        function(x)
    with sim.device("gfx942", cuda=True) as other:
        assert function(x).tolist() == [2] * 4
    assert other.last.arch == "gfx942"


def test_a_max_autotune_gemm_runs_inductors_template(device):
    a, b = (torch.randn(32, 32, device="cuda").half() for _ in range(2))
    options = {"max_autotune_gemm": True, "test_configs.max_mm_configs": 2}
    result = compiled(lambda a, b: (a @ b).relu(), **options)(a, b)
    assert device.last.kernel.startswith("triton_tem")
    torch.testing.assert_close(result, (a.float() @ b.float()).relu().half(), atol=2e-2, rtol=2e-2)


def test_first_config_holds_for_inductor(device, monkeypatch):
    monkeypatch.setattr(_interception, "takes_first_config", lambda: True)
    x = torch.ones(64, 64, device="cuda")
    function = torch.compile(lambda x: (x @ x, x[:9].sum(0)), mode="max-autotune-no-cudagraphs")
    product, total = function(x)
    assert product.eq(64).all() and total.eq(9).all() and device.launches == 2


def test_a_compiled_flex_attention_is_refused_with_the_cause(device):
    from torch.nn.attention.flex_attention import flex_attention

    x = torch.ones(1, 1, 128, 32, device="cuda")
    with pytest.raises(RuntimeError, match=r"cannot run a compiled flex_attention: .* not in Triton"):
        torch.compile(flex_attention)(x, x, x)


def test_what_a_graph_leaves_unwritten_is_noise(device):
    def function(x):
        out = torch.empty(8, device="cuda")
        scale[(1,)](x, out, 4, 1, 5.0, BLOCK=64)
        return out

    result = compiled(function)(torch.ones(4, device="cuda"))
    assert result[:4].tolist() == [5] * 4 and not (result[4:].abs() < 1e18).any()


def test_check_audits_inductors_kernels():
    run = (sys.executable, "-m", "triton_hcu_fix", "run", "--resident", "8", SCRIPT)
    done = support.cli("check", "--", *run)
    assert (done.returncode, done.stdout) == (0, "32768.0\nAudited 1 kernel: 0 errors, 0 warnings.\n"), (
        done.stderr
    )


@pytest.mark.full
def test_a_triton_that_is_too_old_for_inductor_is_named(tmp_path):
    (tmp_path / "job.py").write_text("import torch; torch.compile(lambda x: x * 2)(torch.ones(4).cuda())")
    done = support.cli("run", "job.py", cwd=tmp_path, triton="3.2.0")
    assert done.returncode == 1 and "needs Triton 3.3 or newer" in done.stderr

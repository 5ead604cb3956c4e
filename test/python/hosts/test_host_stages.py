"""The repair among the host's stages: files, overrides, threads, and every way of falling back."""

import concurrent.futures
import errno
import json
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import support
import triton
import triton.language as tl
from auditing import irreducible_loops
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton_hcu_fix._hosts import printing
from triton_hcu_fix._repair import attempts, passes, text_repairs
from triton_hcu_fix._support.errors import RepairError

POLL = "poll_add_u32_late_arrival"
VOLATILE = "volatile_vector_all_gather"
BACKEND = triton.backends.backends["amd"].compiler
pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]


@triton.jit
def ordinary(x):
    tl.store(x + tl.arange(0, 64), 1)


@triton.jit
def cv_wait(flag):
    while tl.load(flag, cache_modifier=".cv") < 1:
        pass
    tl.store(flag, 2)


@gluon.jit
def gluon_poll(flag):
    seen = gl.atomic_add(flag, 0)
    while seen < 1:
        seen = gl.atomic_add(flag, 0)


def stock_build(name):
    with support.stock():
        return support.compile_case(name)


@pytest.fixture(autouse=True, scope="module")
def _probed():
    """A process's first repair also lowers the kernel that probes the host, which would be counted."""
    with support.environment(TRITON_ALWAYS_COMPILE="1"):
        support.compile_case(POLL)


def break_repair(monkeypatch, point, profiles=("hcu", "portable"), error=None):
    """The passes fail at a hook point, or at "after_lowering" the edit of the LLVM IR does."""
    real = attempts.prepare

    def fail(*_):
        raise error or RepairError("met an unknown op")

    def broken(here, draft, host, pipeline):
        return (fail if here == point and host.profile in profiles else real)(here, draft, host, pipeline)

    monkeypatch.setattr(attempts, "prepare", broken)
    if point == "after_lowering":
        monkeypatch.setattr(text_repairs, "run", fail)


def claim(monkeypatch, account, really_run):
    """The passes add this to their account of each kernel."""
    real = passes.run

    def run(names, module, *rest):
        module, own = real(names if really_run else [], module, *rest)
        return module, own.plus(account)

    monkeypatch.setattr(passes, "run", run)


def break_stage(monkeypatch, stage, times):
    """The stage fails so many times, but only after it has consumed its input and changed the metadata."""
    real, calls = getattr(BACKEND, f"make_{stage}"), []

    def broken(source, metadata, options):
        output = real(source, metadata, options)
        calls.append(stage)
        if len(calls) <= times:
            metadata["litter"] = True
            raise RuntimeError("the vendor's compiler gave up")
        return output

    monkeypatch.setattr(BACKEND, f"make_{stage}", staticmethod(broken))
    return calls


def assert_falls_back_to_stock(name, stock, cause):
    with pytest.warns(RuntimeWarning, match=f"kernel kernel cannot be repaired.*{cause}") as caught:
        kernel = support.compile_case(name)
    assert len(caught) == 1
    assert (kernel.asm["llir"], kernel.asm["hsaco"]) == (stock.asm["llir"], stock.asm["hsaco"])
    assert (kernel.metadata.hcu_fix["profile"], kernel.metadata.hcu_fix["repairs"]) == ("off", [])
    assert kernel.metadata.hcu_fix["audit"] == "unaudited"
    assert not hasattr(kernel.metadata, "litter")


def test_an_ordinary_kernel_runs_each_stage_once_and_is_not_audited(monkeypatch):
    calls = [break_stage(monkeypatch, stage, times=0) for stage in ("ttgir", "llir", "amdgcn", "hsaco")]
    monkeypatch.delattr("triton_hcu_fix._audit.judge_ir")
    record = support.compile_kernel(ordinary, {"x": np.zeros(64, np.int32)}).metadata.hcu_fix
    assert (record["profile"], record["repairs"], record["audit"]) == ("hcu", [], "not needed")
    assert [len(made) for made in calls] == [1, 1, 1, 1]


def test_a_repaired_kernel_runs_each_stage_once_and_is_audited(monkeypatch):
    calls = [break_stage(monkeypatch, stage, times=0) for stage in ("ttgir", "llir", "amdgcn", "hsaco")]
    record = support.compile_case(VOLATILE).metadata.hcu_fix
    assert record["repairs"] and (record["audit"], record["fallback"]) == ("passed", None)
    assert [len(made) for made in calls] == [1, 1, 1, 1]


@pytest.mark.parametrize("failing", ["repair", "llir", "amdgcn"])
def test_falls_back_to_portable(monkeypatch, failing):
    with support.environment(TRITON_HCU_FIX_PROFILE="amd=portable"):
        portable = support.compile_case(VOLATILE)
    if failing == "repair":
        break_repair(monkeypatch, "before_lowering", profiles=["hcu"])
    else:
        break_stage(monkeypatch, failing, times=1)
    kernel = support.compile_case(VOLATILE)
    assert (kernel.asm["llir"], kernel.asm["hsaco"]) == (portable.asm["llir"], portable.asm["hsaco"])
    assert kernel.metadata.hcu_fix["fallback"]
    assert kernel.metadata.hcu_fix | {"fallback": None} == portable.metadata.hcu_fix
    assert not hasattr(kernel.metadata, "litter")


@pytest.mark.parametrize(
    "name, method",
    [
        *((POLL, method) for method in ("frontend", "before_ttgir", "before_lowering")),
        *(
            (VOLATILE, method)
            for method in ("before_ttgir", "after_ttgir", "before_lowering", "after_lowering")
        ),
    ],
)
def test_falls_back_to_stock_when_the_repair_fails(monkeypatch, name, method):
    break_repair(monkeypatch, method)
    assert_falls_back_to_stock(name, stock_build(name), "unknown op")


@pytest.mark.parametrize("stage, times", [("ttgir", 1), ("llir", 2), ("hsaco", 2)])
def test_falls_back_to_stock_when_the_host_rejects_the_repair(monkeypatch, stage, times):
    stock = stock_build(VOLATILE)
    break_stage(monkeypatch, stage, times)
    assert_falls_back_to_stock(VOLATILE, stock, "the vendor's compiler gave up")


@pytest.mark.parametrize("failing", [None, "ttir", "before_ttgir", "ttgir", "before_lowering"])
def test_a_repair_before_the_first_stage_is_applied_or_wholly_undone(monkeypatch, failing):
    def build():
        return support.compile_kernel(cv_wait, {"flag": np.zeros(1, np.int32)})

    with support.stock():
        stock = build()
    assert "scf.while" not in stock.asm["ttir"]
    if failing is None:
        assert "load volatile" in build().asm["llir"]
        return
    if failing.startswith("before"):
        break_repair(monkeypatch, failing)
    else:
        break_stage(monkeypatch, failing, times=1)
    with pytest.warns(RuntimeWarning, match="cv_wait cannot be repaired"):
        assert build().asm["hsaco"] == stock.asm["hsaco"]


def test_a_kernel_left_as_stock_warns_from_the_cache_too(monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(RuntimeWarning):
        break_repair(patch, "before_lowering")
        support.compile_case(POLL)
    monkeypatch.setattr("triton_hcu_fix._support.notify._said", set())
    with pytest.warns(RuntimeWarning, match="cannot be repaired"):
        support.compile_case(POLL)


@pytest.mark.parametrize("failing", ["temporary folder", "memory", "linker", "linker, once"])
def test_a_failure_that_may_pass_is_not_cached(monkeypatch, tmp_path, failing):
    with monkeypatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if failing == "temporary folder":
            patch.setattr(printing, "tempfile", SimpleNamespace(NamedTemporaryFile=disk_is_full))
        elif failing == "memory":
            break_repair(patch, "before_lowering", error=MemoryError())
        else:
            break_stage(patch, "hsaco", times=1 if "once" in failing else 2)
        assert support.compile_case(POLL).metadata.hcu_fix["fallback"]
    record = support.compile_case(POLL).metadata.hcu_fix
    assert (record["profile"], record["fallback"]) == ("hcu", None)
    break_stage(monkeypatch, "llir", times=99)
    assert support.compile_case(POLL).metadata.hcu_fix == record, "the good build is cached"


def disk_is_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("damage", [None, 7, "text", [], {}, {"warnings": "text"}, {"warnings": [None]}])
def test_a_damaged_record_gets_a_warning_and_is_compiled_again(tmp_path, damage):
    record = support.compile_case(POLL).metadata.hcu_fix
    (path,) = tmp_path.glob("cache/*/kernel.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"hcu_fix": damage}))
    with pytest.warns(RuntimeWarning, match="record of kernel kernel is damaged"):
        assert support.compile_case(POLL).asm["hsaco"]
    assert support.compile_case(POLL).metadata.hcu_fix == record


def test_a_binary_that_the_host_kept_under_its_own_key_is_pointed_out():
    old = stock_build(POLL)
    with pytest.warns(RuntimeWarning, match="compiled without this plugin"):
        triton.compiler.CompiledKernel(old.src, old.metadata_group, None)


def test_strict_raises_and_caches_nothing(monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX", "strict")
    with monkeypatch.context() as patch, pytest.raises(RepairError, match=r"kernel kernel.*unknown op"):
        break_repair(patch, "before_lowering")
        support.compile_case(POLL)
    assert support.compile_case(POLL).metadata.hcu_fix["profile"] == "hcu"


@pytest.mark.parametrize("mode", ["1", "strict"])
@pytest.mark.parametrize("stage", ["ttgir", "llir", "amdgcn"])
def test_what_stock_cannot_compile_raises_the_hosts_own_error(monkeypatch, stage, mode):
    monkeypatch.setenv("TRITON_HCU_FIX", mode)
    break_stage(monkeypatch, stage, times=99)
    with pytest.raises(RuntimeError, match=r"^the vendor's compiler gave up$") as caught:
        support.compile_case(VOLATILE)
    assert caught.value.__context__ is None


def test_a_passes_warning_reaches_the_user(monkeypatch):
    claim(monkeypatch, passes.Account(warnings=("a barrier could not be added.",)), really_run=True)
    with pytest.warns(RuntimeWarning, match="kernel kernel is not fully repaired: a barrier could not"):
        assert support.compile_case(POLL).metadata.hcu_fix["repairs"]
    with support.environment(TRITON_HCU_FIX="strict"), pytest.raises(RepairError, match="a barrier"):
        support.compile_case(POLL)


@pytest.mark.parametrize("claimed", [("nothing",), ()])
def test_the_self_check_catches_passes_that_did_nothing(monkeypatch, claimed):
    claim(monkeypatch, passes.Account(applied=claimed), really_run=False)
    with pytest.warns(RuntimeWarning, match=rf"not fully repaired.*{POLL}\.py:\d+") as caught:
        assert support.compile_case(POLL).metadata.hcu_fix["audit"] == "failed"
    assert len(caught) == 1
    with support.environment(TRITON_HCU_FIX="strict"), pytest.raises(RepairError, match="not fully repaired"):
        support.compile_case(POLL)


def test_a_bug_in_a_rule_is_reported_and_the_repair_stands(monkeypatch):
    monkeypatch.setattr("triton_hcu_fix._audit.rules.in_ir", lambda *_: {}["a slip"])
    with pytest.warns(RuntimeWarning, match="the self-check has a bug.*KeyError: 'a slip'"):
        record = support.compile_case(POLL).metadata.hcu_fix
    assert record["repairs"] and record["audit"] == "failed"
    with support.environment(TRITON_HCU_FIX="strict"), pytest.raises(RepairError, match="a slip"):
        support.compile_case(POLL)


def test_the_passes_notes_reach_the_record_once_each(monkeypatch):
    change = passes.Change("a-pass", "a.py", 14, "one thread now polls")
    claim(monkeypatch, passes.Account(changes=(change, change)), really_run=True)
    changes = support.compile_case(VOLATILE).metadata.hcu_fix["changes"]
    assert changes.count({"pass": "a-pass", "file": "a.py", "line": 14, "sentence": change.sentence}) == 1


def test_ir_that_our_llvm_cannot_read_is_unaudited_in_silence(monkeypatch):
    real_llir, real_amdgcn, novelty = BACKEND.make_llir, BACKEND.make_amdgcn, "from_a_newer_llvm\n"
    monkeypatch.setenv("TRITON_HCU_FIX", "strict")
    monkeypatch.setattr(BACKEND, "make_llir", staticmethod(lambda *given: real_llir(*given) + novelty))
    amdgcn = staticmethod(lambda source, *rest: real_amdgcn(source.removesuffix(novelty), *rest))
    monkeypatch.setattr(BACKEND, "make_amdgcn", amdgcn)
    record = support.compile_case(POLL).metadata.hcu_fix
    assert record["repairs"] and record["audit"] == "unaudited"


@pytest.mark.parametrize("stage", ["ttir", "ttgir"])
def test_a_file_of_stock_ir_is_repaired(tmp_path, stage):
    path = tmp_path / f"kernel.{stage}"
    path.write_text(stock_build(POLL).asm[stage])
    options = {"num_warps": support.load_case(POLL).NUM_WARPS}
    kernel = triton.compile(str(path), target=support.gpu_target("gfx90a"), options=options)
    assert kernel.metadata.hcu_fix == support.compile_case(POLL).metadata.hcu_fix
    assert irreducible_loops(stock_build(POLL).asm["llir"]) and not irreducible_loops(kernel.asm["llir"])


def test_gluon_is_repaired():
    record = support.compile_kernel(gluon_poll, {"flag": np.zeros(1, np.int32)}).metadata.hcu_fix
    assert record["repairs"] and record["audit"] == "passed"


@pytest.mark.parametrize("stage", ["ttir", "ttgir", "llir", "amdgcn"])
def test_a_dump_can_be_edited_and_used_as_an_override(tmp_path, stage):
    folder = {"TRITON_DUMP_DIR": str(tmp_path / "ir"), "TRITON_OVERRIDE_DIR": str(tmp_path / "ir")}
    with support.environment(TRITON_KERNEL_DUMP="1", **folder):
        dumped = support.compile_case(POLL)
    (path,) = (tmp_path / "ir").glob(f"*/kernel.{stage}")
    assert path.read_text() == dumped.asm[stage]
    for other in set(path.parent.iterdir()) - {path}:
        other.unlink()
    path.write_text(path.read_text().replace(f"{POLL}.py", "edited.py"))
    with support.environment(TRITON_KERNEL_OVERRIDE="1", TRITON_ALWAYS_COMPILE="1", **folder):
        overridden = support.compile_case(POLL)
    assert b"edited.py" in overridden.asm["hsaco"]
    assert str(overridden.metadata.hcu_fix).replace("edited.py", f"{POLL}.py") == str(dumped.metadata.hcu_fix)


def test_the_users_own_stages_hook_still_runs(monkeypatch):
    seen = []

    def hook(backend, stages, *rest):
        lower = stages["llir"]
        stages["llir"] = lambda *given: seen.append("llir") or lower(*given)

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    assert support.compile_case(POLL).metadata.hcu_fix["repairs"]
    assert seen == ["llir"]


def test_a_backend_with_no_ttgir_stage_says_so(monkeypatch):
    monkeypatch.setattr(
        triton.knobs.runtime, "add_stages_inspection_hook", lambda _, s, *rest: s.pop("ttgir")
    )
    backend = BACKEND(support.gpu_target("gfx90a"))
    with pytest.warns(RuntimeWarning, match="amd backend has no ttgir stage"):
        backend.add_stages({}, backend.parse_options({}), triton.backends.compiler.Language.TRITON)


def test_threads_compile_what_one_thread_does(monkeypatch):
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    names = [POLL, VOLATILE, "cas_mutex_tile_update", "volatile_i64_relay"]

    def build(name):
        kernel = support.compile_case(name)
        return kernel.asm["hsaco"], json.dumps(kernel.metadata.hcu_fix)

    alone = [build(name) for name in names]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(build, names * 2)) == alone * 2

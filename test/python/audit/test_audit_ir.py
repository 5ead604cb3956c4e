"""Each rule on IR written by hand: shapes that must fire, and their nearest harmless relatives."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from audit_support import barrier_if, module, rules, two_entry_loop
from auditing import audit_ir, irreducible_loops
from triton_hcu_fix._audit import MAX_BYTES, UnreadableIR

HAND_OVER = {
    "first": "store i32 %value, ptr addrspace(3) @shared",
    "second": "%copy = load i32, ptr addrspace(3) @shared",
}
HELPER = "define internal void @helper() {\n BARRIER\n ret void\n}"
LANES_LEAVE = """br label %l
l: %x = atomicrmw add ptr addrspace(1) %p, i32 %tid monotonic
  %c = icmp eq i32 %x, 0
  br i1 %c, label %l, label %e
e:"""


@pytest.mark.parametrize("vendor", ["amd", "nvidia", "metax"])
def test_an_irreducible_loop_around_a_barrier(vendor):
    assert rules(two_entry_loop(vendor=vendor)) == ["irreducible-loop"]


@pytest.mark.parametrize(
    "options",
    [
        HAND_OVER,
        {"second": "%all = call i32 @llvm.amdgcn.readlane.i32(i32 %tid, i32 0)"},
        {"second": "call void @helper()", "extra": HELPER},
    ],
    ids=["shared memory", "lanes", "callee"],
)
def test_an_irreducible_loop_needs_no_barrier_of_its_own(options):
    assert rules(two_entry_loop(**options)) == ["irreducible-loop"]


@pytest.mark.parametrize("options", [{"second": ""}, {"chooser": "%positive"}], ids=["empty", "uniform"])
def test_a_harmless_irreducible_loop_is_seen_but_not_reported(options):
    assert irreducible_loops(two_entry_loop(**options)) == ["kernel:0"]
    assert rules(two_entry_loop(**options)) == []


@pytest.mark.parametrize(
    "setup",
    [
        "%c = icmp eq i32 %tid, 0",
        "%c = icmp ult i32 %tid, 32",
        "%c = icmp ugt i32 %tid, 64",
        "%c = icmp ult i32 64, %tid",
        "%c = icmp slt i32 %tid, %n",
        "%x = lshr i32 %tid, 5\n %c = icmp eq i32 %x, 0",
        "%x = add i32 %tid, 1\n %c = icmp ult i32 %x, 64",
        "%u = icmp eq i32 %n, 0\n %c = and i1 %u, %leader",
        "%x = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n %c = icmp eq i32 %x, 0",
        "%w = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid)\n"
        "%x = or i32 %w, %tid\n %c = icmp eq i32 %x, 0",
        "%a = getelementptr i1, ptr addrspace(1) %p, i32 %tid\n %c = load i1, ptr addrspace(1) %a",
        "br i1 %leader, label %a, label %b\na: br label %b\nb: %c = phi i1 [true, %a], [false, %entry]",
    ],
)
def test_a_barrier_under_the_thread_id(setup):
    assert rules(barrier_if(setup)) == ["divergent-barrier"]


@pytest.mark.parametrize(
    "setup",
    [
        "%c = icmp eq i32 %n, 0",
        "%c = icmp ult i32 %tid, 256",
        "%c = icmp ugt i32 %tid, 63",
        "%c = icmp ugt i32 256, %tid",
        "%x = and i32 256, %tid\n %c = icmp ne i32 %x, 0",
        "%x = and i32 %tid, 256\n %c = icmp ne i32 %x, 0",
        "%x = sdiv i32 %tid, 256\n %c = icmp eq i32 %x, %n",
        "%x = lshr i32 %tid, 6\n %c = icmp eq i32 %x, 3",
        "%x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid)\n %c = icmp eq i32 %x, 0",
        "%a = getelementptr i1, ptr addrspace(3) @shared, i32 %tid\n %c = load i1, ptr addrspace(3) %a",
        "%o = call i32 @llvm.amdgcn.ds.swizzle(i32 %tid, i32 1)\n"
        "%x = add i32 %o, %tid\n %c = icmp eq i32 %x, 0",
        "%v = insertelement <2 x i32> splat (i32 1), i32 %tid, i32 0\n"
        "%x = extractelement <2 x i32> %v, i32 1\n %c = icmp eq i32 %x, %n",
        "%u = icmp eq i32 %n, 0\n br i1 %leader, label %a, label %b\n"
        "a: %w = icmp eq i32 %n, 0\n br label %b\nb: %c = phi i1 [%w, %a], [%u, %entry]",
    ],
)
def test_a_barrier_that_whole_waves_reach(setup):
    assert rules(barrier_if(setup)) == []


def test_the_width_of_a_wave_depends_on_the_vendor():
    half = "%c = icmp ult i32 %tid, 32"
    assert rules(barrier_if(half, vendor="metax")) == ["divergent-barrier"]
    assert rules(barrier_if(half, vendor="nvidia")) == []
    assert rules('target triple = "amdgpu12.50-amd-amdhsa"' + barrier_if(half)) == []


@pytest.mark.parametrize(
    "body",
    [
        "br i1 %leader, label %e, label %t\nt: BARRIER\n ret void\ne: ret void",
        "br i1 %leader, label %t, label %e\nt: call void @helper()\n br label %e\ne: ret void",
        "br label %l\nl: %i = phi i32 [0, %entry], [%j, %l]\n BARRIER\n %j = add i32 %i, 1\n"
        "%c = icmp ult i32 %j, %tid\n br i1 %c, label %l, label %e\ne: %r = phi i32 [%j, %l]\n ret void",
        "br label %l\nl: br i1 %leader, label %t, label %b\nt: BARRIER\n br label %b\n"
        "b: %u = load volatile i1, ptr addrspace(1) %q\n br i1 %u, label %l, label %e\ne: ret void",
    ],
    ids=["early return", "callee", "trip count", "inside a loop"],
)
def test_other_ways_to_split_a_barrier(body):
    assert rules(module(body, extra=HELPER.replace("internal ", "internal fastcc "))) == ["divergent-barrier"]


@pytest.mark.parametrize(
    "body",
    [
        "br i1 %leader, label %t, label %e\nt: BARRIER\n call void @llvm.trap()\n unreachable\n"
        "e: BARRIER\n ret void",
        'br i1 %leader, label %t, label %e\nt: BARRIER\n call void asm sideeffect "s_trap 2", ""()\n'
        "br label %e\ne: BARRIER\n ret void",
        "%u = icmp eq i32 %n, 0\n br i1 %leader, label %a, label %b\na: br i1 %u, label %t, label %e\n"
        "b: br i1 %u, label %t, label %e\nt: BARRIER\n br label %e\ne: ret void",
        "%u = icmp eq i32 %n, 0\n %c = and i1 %u, %leader\n br i1 %c, label %e, label %b\n"
        "b: br i1 %u, label %e, label %t\nt: BARRIER\n br label %e\ne: ret void",
        f"{LANES_LEAVE}\n BARRIER\n ret void",
        f"br label %o\no: BARRIER\n {LANES_LEAVE}\n BARRIER\n"
        "%u = load volatile i1, ptr addrspace(1) %q\n br i1 %u, label %o, label %r\nr: ret void",
    ],
    ids=[
        "failed assertion",
        "failed assertion in Triton 3.9",
        "test copied into both arms",
        "test threaded through one arm",
        "after a divergent loop",
        "around a divergent loop",
    ],
)
def test_shapes_that_only_look_divergent(body):
    assert rules(module(body)) == []


def _loop(inside, before=""):
    return module(f"{before}\n br label %l\nl: {inside}\n br i1 %c, label %l, label %e\ne: ret void")


LOAD = "%x = load i32, ptr addrspace(1) %p\n %c = icmp eq i32 %x, 0"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (module("br label %l\nl: br label %l"), ["endless-loop"]),
        (_loop("%c = icmp eq i32 %n, 0"), ["endless-loop"]),
        (_loop("", before=LOAD), ["endless-loop", "plain-load-wait"]),
        (_loop(LOAD), ["plain-load-wait"]),
        (_loop(f"store i32 1, ptr addrspace(1) %q\n {LOAD}"), ["plain-load-wait"]),
        (_loop(f"store i32 1, ptr addrspace(1) %p\n {LOAD}"), []),
        (_loop(LOAD.replace("load", "load volatile")), []),
        (_loop("%c = phi i1 [true, %entry], [false, %l]"), []),
        (_loop("%x = call i64 @llvm.amdgcn.s.memtime()\n %c = icmp ult i64 %x, 99"), []),
        (_loop("%x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid)\n %c = icmp ne i32 %x, %tid"), []),
    ],
    ids=[
        *("no exit", "fixed exit", "hoisted load", "plain load", "writes elsewhere", "writes its own flag"),
        *("volatile", "two trips", "clock", "one lane a trip"),
    ],
)
def test_loops_that_wait(text, expected):
    assert rules(text) == expected


@pytest.mark.parametrize(
    ("opcode", "expected"),
    [
        ("ppu.ld.global.gpu.acquire.b32", ["acquire-poll"]),
        ("ppu.ld.global.gpu.relaxed.b32", []),
        ("ppu.atom.global.gpu.acq_rel.add.u32", []),
        ("ld.global.gpu.acquire.b32", []),
    ],
)
def test_a_poll_in_ppus_assembly(opcode, expected):
    assembly = f'asm sideeffect "@$2 {opcode} $0, [ $1 + 0 ];", "=r,l,b"'
    read = f"%x = call i32 {assembly}(ptr addrspace(1) %p, i1 %leader)"
    test = f"{read}\n %c = icmp eq i32 %x, 0\n"
    loop = f"br label %l\nl: {test} br i1 %c, label %l, label %e\ne: ret void"
    assert rules(module(loop, vendor="nvidia")) == expected
    assert rules(module(f"{test} ret void", vendor="nvidia")) == []


@pytest.mark.parametrize(
    ("mask", "between", "expected"),
    [("true", "", ["uncovered-release"]), ("true", "BARRIER", []), ("%leader", "", [])],
)
def test_a_release_after_metaxs_predicated_store(mask, between, expected):
    body = f"""
  %mask = zext i1 {mask} to i32
  %lanes = call i64 @llvm.mxc.icmp.i64.i32(i32 %mask, i32 0, i32 34)
  call void @llvm.mxc.stg.predicator.i32(ptr addrspace(1) %p, i32 0, i32 %n, i64 %lanes)
  {between}
  br i1 %leader, label %t, label %e
t: %old = atomicrmw add ptr addrspace(1) %q, i32 1 syncscope("device") release
  br label %e
e: ret void"""
    declarations = """
declare i64 @llvm.mxc.icmp.i64.i32(i32, i32, i32)
declare void @llvm.mxc.stg.predicator.i32(ptr addrspace(1), i32, i32, i64)"""
    assert rules(module(body, vendor="metax", extra=declarations)) == expected


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize(("mask", "expected"), [("%some", ["uncovered-release"]), ("%leader", [])])
def test_a_release_after_llvms_masked_store(width, mask, expected):
    flags, store = f"<{width} x i1>", f"void @llvm.masked.store.v{width}i32.p1"
    body = f"""
  %some = icmp slt i32 %tid, %n
  %first = insertelement {flags} poison, i1 {mask}, i64 0
  %all = shufflevector {flags} %first, {flags} poison, <{width} x i32> zeroinitializer
  call {store}(<{width} x i32> zeroinitializer, ptr addrspace(1) %p, i32 4,
               {flags} {"%first" if width == 1 else "%all"})
  br i1 %leader, label %t, label %e
t: %old = atomicrmw add ptr addrspace(1) %q, i32 1 syncscope("agent") release
  br label %e
e: ret void"""
    declaration = f"declare {store}(<{width} x i32>, ptr addrspace(1), i32, {flags})"
    assert rules(module(body, extra=declaration)) == expected


def test_syntax_newer_than_our_llvm_is_read():
    floats = ["f0x3DCCCCCD", "+inf", "-inf", "+qnan", "-nan(0x3)", "1.000000e-01"]
    uses = "\n".join(f"store float {each}, ptr addrspace(3) @shared" for each in floats)
    text = two_entry_loop(first=uses).replace("#0 = {", "#0 = { denormal_fpenv(ieee|preservesign) novel")
    assert rules(text) == ["irreducible-loop"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "defines no function"),
        (module("%x = frobnicate i32 1\n ret void"), "line 7: expected instruction opcode"),
        (module("br label %entry"), "entry block"),
        (module("ret void").partition("attributes #0")[0], "cut short"),
        ("@g = global " + "[1 x " * 100_000, "nests more than 64"),
        ("@g = global ptr " + "no_cfi " * 100_000, "nests more than 64"),
    ],
    ids=["empty", "opcode", "entry", "attributes", "brackets", "constants"],
)
def test_unreadable_ir_names_its_cause(text, cause):
    with pytest.raises(UnreadableIR, match=cause):
        audit_ir(text)


def test_a_failed_assertion_in_llvm_is_an_exception(capfd):
    # LLVM upgrades this old intrinsic without checking that it has its arguments.
    old = module("call void @llvm.memcpy.p1.p1.i32(i32 0, i32 0, i32 0, i32 0, i32 0)\n ret void")
    with pytest.raises(UnreadableIR, match="LLVM gave up"):
        audit_ir(old + "declare void @llvm.memcpy.p1.p1.i32(i32, i32, i32, i32, i32)")
    assert capfd.readouterr() == ("", "")
    assert rules(two_entry_loop()) == ["irreducible-loop"]


def test_the_size_limit():
    with pytest.raises(UnreadableIR, match="limit of 64 MiB"):
        audit_ir(" " * (MAX_BYTES + 1))


def test_threads_do_not_disturb_each_other():
    def outcome(text):
        try:
            return rules(text)
        except UnreadableIR:
            return None

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(outcome, [two_entry_loop(), "define", _loop(LOAD)] * 100))
    assert results == [["irreducible-loop"], None, ["plain-load-wait"]] * 100

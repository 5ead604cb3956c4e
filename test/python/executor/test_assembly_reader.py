"""The assembly reader: what it finds in good text, and that no text makes it crash or hang."""

import functools
import re

import pytest
import support
from executor_support import launch, run, words, wrap
from hypothesis import given, settings
from hypothesis import strategies as st
from triton_hcu_fix._executor import COMPUTE_UNITS, AssemblyError, Program
from triton_hcu_fix._support import chips

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)
CASE = "poll_in_noinline_function"


@functools.cache
def real_assembly(arch="gfx90a"):
    return support.compile_case(CASE, arch).asm["amdgcn"]


@pytest.mark.parametrize("arch", support.ARCHS)
def test_a_compiled_kernel_is_described(arch):
    program, lines = Program(real_assembly(arch)), real_assembly(arch).splitlines()
    layout = [(argument.offset, argument.size) for argument in program.arguments]
    assert layout == [(0, 8), (8, 8), (16, 4), (24, 8), (32, 8)]
    assert (program.name, program.argument_size) == ("kernel", 40)
    assert all(each.text in lines[each.assembly_line - 1] for each in program.instructions)
    source = support.CASES[CASE].read_text().splitlines()
    atomics = [each for each in program.instructions if "_atomic_" in each.opcode and each.source]
    assert atomics
    assert all("tl.atomic_" in source[each.source[0].line - 1] for each in atomics)


@pytest.mark.parametrize("name", [*chips.CHIPS, "gfx90a:sramecc+:xnack-"])
def test_the_table_of_chips_says_which_model_runs_a_name(name):
    if model := chips.named(name).runs_as:
        assert Program(wrap("", arch=name)).workgroups_that_fit(64 << 10) == COMPUTE_UNITS[model]
    else:
        with pytest.raises(AssemblyError, match=f"no model of `{name}`"):
            Program(wrap("", arch=name))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no .amdgcn_target"),
        ("{ ptx }", "line 1: cannot read `{ ptx }`"),
        (wrap("", arch="gfx1100"), "no model of `gfx1100`"),
        (wrap("s_branch .Lnowhere"), "line 8: the label `.Lnowhere` is not defined"),
        (wrap("again: | again:"), "defined twice"),
        (wrap("v_add_u32 v1, v2"), "takes 3 operands, not 2"),
        (wrap("v_add_u32 v1, v2, v256"), "from 0 to 255"),
        (wrap("v_add_f64 v1, v[2:3], 1.0"), "`v1` must be 2 registers wide"),
        (wrap("v_mov_b32 v[3:2], 0"), "not a range"),
        (wrap("s_mov_b32 s1, v1"), "`v1` is the wrong kind"),
        (wrap("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_9"), "`BYTE_9`"),
        (wrap("\x1b[2J"), "cannot read `\\?\\[2J`"),
        (wrap("").replace("kernel:", ""), "has no code"),
        (wrap("").replace(".end_amdgpu_metadata", ""), "ends inside"),
        (wrap("").replace(".offset: 0", ".offset: 4"), "outside the .kernarg_segment_size"),
        (wrap("", waves=17), "from 0 to 1024"),
        (wrap("") + ".amdhsa_kernel other", "more than one kernel"),
    ],
    ids=lambda value: value[:30],
)
def test_malformed_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(AssemblyError, match=cause):
        Program(text)


def test_data_and_far_jumps_are_relocated():
    address = (
        "s_getpc_b64 s[10:11] | s_add_u32 s10, s10, table@{0}@lo+4 | s_addc_u32 s11, s11, table@{0}@hi+12"
    )
    body = (
        f"{address.format('gotpcrel32')} | s_load_dwordx2 s[12:13], s[10:11], 0 | {address.format('rel32')}"
    )
    body += " | s_waitcnt 0 | s_load_dword s14, s[12:13], 0 | s_load_dword s15, s[10:11], 4"
    body += " | s_getpc_b64 s[10:11] | .Lhere: s_add_u32 s10, s10, (.Lfar-.Lhere)&4294967295"
    body += (
        " | s_addc_u32 s11, s11, (.Lfar-.Lhere)>>32 | s_setpc_b64 s[10:11] | s_trap 2 | .Lfar: s_waitcnt 0"
    )
    body += " | v_mov_b32 v4, s14 | v_mov_b32 v5, s15 | global_store_dwordx2 v2, v[4:5], s[4:5]"
    body += ' | .section .rodata | .byte 1 | .p2align 2 | table: .long 7 | .asciz "a\\n\\001" | .text'
    out = words(2)
    assert run(body, out).outcome == "ok"
    assert out.tolist() == [7, 0x010A61]


def read_and_run(text):
    """Any text gives a clear error or an outcome, and leaves the memory around the buffer intact."""
    try:
        program = Program(text)
    except AssemblyError as error:
        assert str(error).isprintable()
        return
    guarded = words(192)
    arguments = [
        guarded[64:128] for argument in program.arguments if argument.offset + 8 <= program.argument_size
    ]
    result = launch(program, arguments, 2, 512, seed=len(text), step_limit=20_000, noise=True, races=True)
    states = [wave.state for wave in result.waves]
    assert bool(result.message) == bool(states) == (result.outcome != "ok")
    assert states.count("stopped") == (result.outcome in ("fault", "unsupported", "race"))
    assert sum(result.executions) == result.counters.instructions < 20_000 + 2**15
    assert all(program.instructions[wave.pc] for wave in result.waves)
    assert not guarded[:64].any()
    assert not guarded[128:].any()


@SEEDED
@given(st.text(max_size=200), st.booleans())
def test_any_text(text, is_wrapped):
    read_and_run(wrap(text) if is_wrapped else text)


@functools.cache
def tokens():
    """The real assembly without its debugging sections, which the reader skips."""
    text = re.sub(r"(?s)\.section\s+\.debug_abbrev.*?(?=\.amdgpu_metadata)", "", real_assembly())
    return re.findall(r"\w+|\s+|.", re.sub(r";.*", "", text))


NUMBERS = st.sampled_from(["0", "1", "-1", "63", "101", "255", "256", "65536", "0xffffffff", "9" * 20])


@SEEDED
@given(st.data())
def test_a_real_kernel_with_tokens_changed(data):
    changed = list(tokens())
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(changed) - 1))
        changed[at] = data.draw(st.just("") | NUMBERS | st.sampled_from(tokens()))
    read_and_run("".join(changed))


@SEEDED
@given(st.data())
def test_a_real_kernel_with_instructions_shuffled(data):
    lines = real_assembly().splitlines()
    places = [each.assembly_line - 1 for each in Program(real_assembly()).instructions]
    for target, source in data.draw(st.lists(st.tuples(*[st.sampled_from(places)] * 2), max_size=30)):
        lines[target] = lines[source]
    read_and_run("\n".join(lines))


@SEEDED
@given(st.data())
def test_a_kernel_cut_short_is_refused(data):
    end = data.draw(st.integers(0, real_assembly().index(".end_amdgpu_metadata")))
    with pytest.raises(AssemblyError):
        Program(real_assembly()[:end])


@SEEDED
@given(
    st.integers(-(2**31), 2**32 - 1),
    st.sampled_from(["{}", "{:#x}"]),
    st.sampled_from([" ", "\t", "  "]),
    st.text("a;:, /", max_size=9),
)
def test_spelling_does_not_change_a_constant(value, form, blank, comment):
    out = words()
    move = f"{blank}v_mov_b32_e32{blank}v3,{blank}{form.format(value)}{blank};{comment}"
    run(f"{move}\r\nglobal_store_dword v1,v3,s[4:5]", out)
    assert set(out) == {value % 2**32}

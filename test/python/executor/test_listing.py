"""The listing, which takes apart assembly that the executor could not run."""

import pytest
from executor_support import wrap
from triton_hcu_fix._executor import AssemblyError, Listing

CODE = """\
.file 1 "/src" "k\\377.py"
.loc 1 7 3 ; k.py:7:3 @[ /lib/l.py:20:5 ]
v_dual_mov_b32 v0, s0 :: v_dual_mov_b32 v1, s1
.LBB0_1: ; %irr.guard
v_mov_b32_dpp v1, v2 dpp8:[0,1] ; a comment
.Ltmp0:
; wave barrier
s_cbranch_scc1 .LBB0_1
s_branch .LBB0_3
; %bb.2: ; %exit
s_cbranch_execz 1f
s_nop 0
1: s_endpgm
.LBB0_3:"""


def test_any_chip_is_listed_in_blocks():
    listing = Listing(wrap(CODE, arch="gfx1201"))
    assert (listing.target, listing.kernels, listing.has_metadata) == ("gfx1201", ["kernel"], True)
    assert listing.descriptor["float_denorm_mode_32"] == 3
    assert [(block.label, block.comment, block.successors) for block in listing.blocks[1:]] == [
        ("kernel", "", [2]),
        (".LBB0_1", "%irr.guard", [2, 6]),
        ("", "%exit", [5, 4]),
        ("", "", [5]),
        ("1", "", []),
        (".LBB0_3", "", []),
    ]
    source = (("/src/k\udcff.py", 7, 3), ("/lib/l.py", 20, 5))
    assert listing.blocks[2].instructions[:2] == [
        ("v_mov_b32_dpp", "v1, v2 dpp8:[0,1]", 12, source),
        ("; wave barrier", "", 14, source),
    ]


def test_a_branch_to_nowhere_is_refused_unless_the_text_is_cut_short():
    text = wrap("s_branch .LBB0_9")
    with pytest.raises(AssemblyError, match=r"line 8: the label `\.LBB0_9` is not defined"):
        Listing(text)
    assert not Listing(text[: text.index(".end_amdgpu_metadata")]).has_metadata

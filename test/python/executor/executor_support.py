"""Launches assembly on the executor's core directly, and wraps hand-written code as a kernel."""

import struct

import numpy as np
from triton_hcu_fix import _executor

TEMPLATE = """\
.amdgcn_target "amdgcn-amd-amdhsa--{arch}"
.text
kernel:
{prologue}
{body}
s_endpgm
.section .rodata
.amdhsa_kernel kernel
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_float_denorm_mode_32 3
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - .args:
{arguments}
    .kernarg_segment_size: {size}
    .max_flat_workgroup_size: {threads}
    .private_segment_fixed_size: {scratch}
.end_amdgpu_metadata
"""


def wrap(body, pointers=1, arch="gfx90a", waves=1, scratch=0):
    """`body` starts with its pointers in s[4:5], s[6:7], ..., its workgroup in s2, its thread in v0,
    4 * v0 in v1 and zero in v2. A `|` with blanks around it separates instructions, as a new line does."""
    prologue = [f"s_load_dwordx2 s[{4 + 2 * i}:{5 + 2 * i}], s[0:1], {8 * i}" for i in range(pointers)]
    prologue += ["v_lshlrev_b32 v1, 2, v0", "v_mov_b32 v2, 0", "s_waitcnt lgkmcnt(0)"]
    argument = "      - .offset: {}\n        .size: 8\n        .value_kind: global_buffer"
    return TEMPLATE.format(
        arch=arch,
        prologue="\n".join(prologue),
        body=body.replace(" | ", "\n"),
        arguments="\n".join(argument.format(8 * i) for i in range(pointers)),
        size=8 * pointers,
        threads=64 * waves,
        scratch=scratch,
    )


def launch(program, values, grid=1, lds=0, also=(), **options):
    """`values` are arrays and numbers. Arguments beyond them, Triton's scratch pointers, are null.

    `also` are arrays that the kernel reaches through a table.
    """
    packed = bytearray(program.argument_size)
    buffers = [(array.ctypes.data, array.nbytes, True) for array in also]
    for value, argument in zip(values, program.arguments, strict=False):
        if isinstance(value, np.ndarray):
            struct.pack_into("Q", packed, argument.offset, value.ctypes.data)
            buffers.append((value.ctypes.data, value.nbytes, value.flags.writeable))
        else:
            struct.pack_into(
                "f" if isinstance(value, float) else "iq"[argument.size == 8], packed, argument.offset, value
            )
    grid = grid if isinstance(grid, tuple) else (grid, 1, 1)
    return program.launch(bytes(packed), buffers, grid, lds, **options)


def run(body, *arrays, arch="gfx90a", waves=1, scratch=0, **options):
    return launch(_executor.Program(wrap(body, len(arrays), arch, waves, scratch)), arrays, **options)


def words(count=64):
    return np.zeros(count, np.uint32)

"""Respells what stock Triton's LLVM and MLIR 22 print, so that versions 18 and 19 can read it.

The vendors patch their tools to the same end. Only hints and spellings change here, never control flow.
"""

import re
import subprocess

_READ_FLOAT_LANE = r"""%bits.\1 = bitcast float \2 to i32
  %lane.\1 = call i32 @llvm.amdgcn.readlane(i32 %bits.\1, \3)
  %\1 = bitcast i32 %lane.\1 to float"""

_LOAD_TWO_WORDS = r"""%words.\1 = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(\2)\3
  %\1 = bitcast <2 x i32> %words.\1 to i64"""

_LLVM_18 = [
    (r"%(\w+) = (?:tail )?call i64 @llvm\.amdgcn\.raw\.ptr\.buffer\.load\.i64\((.*)\)(.*)", _LOAD_TWO_WORDS),
    (r"^declare .*@llvm\.amdgcn\.raw\.ptr\.buffer\.load\.(i64|v2i32)\(.*", ""),
    (r"\Z", "\ndeclare <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8), i32, i32, i32)\n"),
    # Only reductions read a lane. `readfirstlane` is the repair's, and must need no more than a new name.
    (r"%(\w+) = (?:tail )?call float @llvm\.amdgcn\.readlane\.f32\(float (\S+), (.*?)\)", _READ_FLOAT_LANE),
    (r"^declare .*@llvm\.amdgcn\.readlane\..*", ""),
    (r"\Z", "\ndeclare i32 @llvm.amdgcn.readlane(i32, i32)\n"),
    (r"^target datalayout.*", ""),
    (r" (captures|range|initializes)\((?:[^()]|\([^()]*\))*\)", ""),
    (r'("amdgpu-waves-per-eu"=)"\d, ?0"', r'\1"1"'),
    (r" (samesign|nusw|nocreateundeforpoison)\b", ""),
    (r"(getelementptr( inbounds)?|trunc|uitofp)( nuw| nsw| nneg)+", r"\1"),
    (r"(llvm\.amdgcn\.read(first)?lane)\.i32", r"\1"),
    (r"(@llvm\.amdgcn\.make\.buffer\.rsrc)\.p8(\.p\d\(.*, i16[^,]*, )i64", r"\1\2i32"),
]

#: LLVM 18 believes that attribute, yet needs the id for LDS in a called function.
_KERNEL_ID = [(r' "amdgpu-no-lds-kernel-id"', "")]

_DPP = r"""%control_\1 = llvm.mlir.constant(\3 : i32) : i32
%rows_\1 = llvm.mlir.constant(\4 : i32) : i32
%banks_\1 = llvm.mlir.constant(\5 : i32) : i32
%bound_\1 = llvm.mlir.constant(\6) : i1
%\1 = llvm.call_intrinsic "llvm.amdgcn.update.dpp"(\2, %control_\1, %rows_\1, %banks_\1, %bound_\1)
    : (\7, \7, i32, i32, i32, i1) -> \7"""

_MLIR_19 = [
    (r"(llvm\.getelementptr) inbounds\|nuw", r"\1 inbounds"),
    (r"(llvm\.or) disjoint", r"\1"),
    (r"(llvm\.(zext|uitofp)) nneg", r"\1"),
    # MetaX has no such operations. These come with the stand-in's lowering.
    (r"rocdl\.s\.waitcnt \d+", ""),
    (r"rocdl\.s\.barrier", "rocdl.barrier"),
    (r"%(\w+) = rocdl\.update\.dpp (%\w+, %\w+) with (\d+), (\d+), (\d+), (\w+) : (\w+)", _DPP),
    (r"rocdl\.readlane (.*) : ", r'llvm.call_intrinsic "llvm.amdgcn.readlane"(\1) : '),
]


def _respell(text, rules):
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def for_llvm_18(text, restore_kernel_id=True):
    return _respell(text, _LLVM_18 + _KERNEL_ID if restore_kernel_id else _LLVM_18)


def for_mlir_19(text):
    return _respell(text, _MLIR_19)


def pipe(text, *command):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout

"""Compiles a test's kernel with the installed compiler, and gives FileCheck the result.

A test is a case file, as `repro` takes, with RUN lines. These can read:

    %outcome   "ok", or how the kernel failed on the executor. Only under the feature `executor`
    %audit     for each rule of `check`: "RULE: clear", or what it found
    %effects   the accesses, barriers and fences of the LLVM IR, one a line, in words common to all backends
    %cells     the cells of the first argument that the threads' atomics update. Only without `executor`
    %llir      the LLVM IR
    %assembly  the assembly. Only under the feature `amdgpu`

A kernel that does not compile fails its test. The other features are `wave64` and the backend's name, such
as `hcu`, `metax` or `amd`. A test may set `RACES = True` to have the executor look for races too, and
`AMD_CHIP` to choose among AMD's chips. `lit -Dchip=gfx938` chooses for all tests.
"""

"""Runs cases, which are kernels with known answers, stock beside repaired.

`session` decides what `repro` runs, and `doctor` what `doctor` runs. Both go through the `supervisor`, which
keeps all that loads a case, compiles or launches in a child process. So a compiler's abort or a hung device
costs one result, not all.
"""

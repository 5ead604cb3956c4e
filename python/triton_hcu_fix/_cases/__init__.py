"""Runs cases, which are kernels with known answers, stock beside repaired.

`session` decides what runs. Everything that loads a case, compiles or launches
happens in a `child` process, so that a compiler's abort or a hung device costs one result, not all.
"""

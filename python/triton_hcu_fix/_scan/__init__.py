"""The engine of `scan`, which lists the exposed kernels in Python source, and imports none of it.

`files` finds files and `scanner` takes them in turn. `modules` parses one, `names` follows imports, and
`survey` picks the functions worth a closer look. `walker` goes through one as Triton's frontend would,
and `faults` judges the `events` that it met.
"""

"""The engine of `scan`, which lists the exposed kernels in Python source, and imports none of it.

`modules` parses files, `names` follows imports, and `survey` picks the functions worth a closer look.
`walker` goes through one as Triton's frontend would, and `faults` judges the `events` that it met.
"""

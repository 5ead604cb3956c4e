"""`run`: a program written for a GPU, with its kernels on the executor."""

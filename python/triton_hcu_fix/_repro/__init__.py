"""Runs cases, which are kernels with known answers, stock beside repaired."""

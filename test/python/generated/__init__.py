"""Random synchronising kernels with known results. `python -m generated` runs a long campaign."""

from .compiler_hcu import HIPBackend

__all__ = ["HIPBackend"]

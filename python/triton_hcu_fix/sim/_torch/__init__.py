"""Makes torch's "cuda" device mean the executor. Importing this imports torch."""

from .tensors import redirected

__all__ = ["redirected"]

from typing import Any


def concrete(cls: Any) -> Any:
    """Triton insists on a concrete class, and the abstract methods differ from host to host.

    An inert class is never instantiated, so it needs none of them.
    """
    cls.__abstractmethods__ = frozenset()
    return cls

from typing import Any

from triton.backends import compiler

from .inert import concrete


@concrete
class InertBackend(compiler.BaseBackend):  # type: ignore[misc]
    @staticmethod
    def supports_target(target: Any) -> bool:
        return False

    # FlagTree asks every registered class these two.
    @staticmethod
    def route_target(target: Any, jit_fn: Any) -> None:
        return None

    @staticmethod
    def get_language_extension() -> None:
        return None

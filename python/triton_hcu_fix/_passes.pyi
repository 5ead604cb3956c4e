from collections.abc import Sequence

class Outcome:
    @property
    def error(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def applied(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...

def names() -> list[str]: ...
def run(
    text: str,
    passes: Sequence[str],
    *,
    amdgpu: bool,
    buffer_atomics: bool,
    orders_atomics: bool,
    lds_is_full: bool,
    gfx9_instructions: bool,
    barrier_op: str,
) -> Outcome: ...

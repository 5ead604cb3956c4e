"""A backend's own stages, for one compilation."""

import copy
import inspect
import sys
from collections.abc import Callable
from typing import Any

Metadata = dict[str, Any]
Stage = Callable[[Any, Metadata], Any]
#: A backend's `add_stages`, with all but the dictionary and the options bound.
AddStages = Callable[[dict[str, Stage], Any], object]


class Pipeline:
    def __init__(self, stages: dict[str, Stage], add_stages: AddStages, options: Any) -> None:
        self.stages = dict(stages)
        self._add_stages = add_stages
        self.options = options
        names = list(stages)
        count = names.index("ttgir") + 1 if "ttgir" in names else len(names)
        #: The stages up to `ttgir`, and those after it. The first of these is the lowering.
        self.early, self.late = names[:count], names[count:]

    @staticmethod
    def of(add_stages: AddStages, options: Any) -> "Pipeline":
        stages: dict[str, Stage] = {}
        add_stages(stages, options)
        return Pipeline(stages, add_stages, options)

    @staticmethod
    def default(backend: Any) -> "Pipeline":
        """Stock's stages at the default options, for work outside a compilation."""
        stock = inspect.unwrap(type(backend).add_stages)
        language = getattr(sys.modules["triton.backends.compiler"], "Language", None)
        rest = [language.TRITON] if language else []
        return Pipeline.of(lambda *given: stock(backend, *given, *rest), backend.parse_options({}))

    def with_options(self, **changes: object) -> "Pipeline":
        """Stages close over their options, so they are listed anew."""
        options = copy.copy(self.options)
        vars(options).update(changes)
        return Pipeline.of(self._add_stages, options)


def remember_sources() -> Callable[[], None]:
    """Returns a function that puts back the sources of `tle.raw` kernels, which a lowering uses up."""
    store = sys.modules.get("triton.experimental.tle.raw.source_store")
    pending = getattr(store, "_PENDING_RAW_SOURCES", {})
    saved = dict(pending)
    return lambda: pending.update(saved)

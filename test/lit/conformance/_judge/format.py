"""In lit's processes: the test format. Each of lit's workers keeps one compiler process for all its tests."""

import copy
import functools
import os
import shlex
from pathlib import Path

import lit.formats
import lit.TestRunner
from lit.Test import FAIL, UNSUPPORTED, Result
from triton_hcu_fix._support.child import Child, Lost
from triton_hcu_fix._support.errors import InputError

from . import compiler

_COMPILE_SECONDS = 120


@functools.cache
def _child(process, cache):
    """A forked worker must not share its parent's. The child ends with the process that started it."""
    return Child(environment={"TRITON_CACHE_DIR": cache}, limits={"compile": _COMPILE_SECONDS})


class Conformance(lit.formats.ShTest):
    def __init__(self, config, lit_config):
        super().__init__()
        self._cache = config.environment["TRITON_CACHE_DIR"]
        self._chip = lit_config.params.get("chip")
        try:
            description, features = self._process.call(compiler.survey, self._chip)
        except (InputError, Lost) as error:
            lit_config.fatal(f"cannot test this compiler: {error} {self._process.last_words()}")
        lit_config.note(description)
        config.available_features |= features

    @property
    def _process(self):
        return _child(os.getpid(), self._cache)

    def execute(self, test, lit_config):
        script = lit.TestRunner.parseIntegratedTestScript(copy.deepcopy(test))
        if isinstance(script, Result):
            return script
        path = Path(test.getSourcePath())
        source = path.read_text()
        try:
            report = self._process.call(compiler.examine, str(path), self._chip, source)
        except (InputError, Lost) as error:
            return Result(FAIL, f"{error}\n{self._process.native_error() or self._process.last_words()}\n")
        if report.failure:
            return Result(FAIL, f"It does not compile: {report.failure}\n{self._process.native_error()}\n")
        for subject, reason in report.unjudged.items():
            if subject in source:
                return Result(UNSUPPORTED, f"It cannot be judged: {reason}\n")

        test.config = copy.copy(test.config)
        if "outcome" not in report.views:
            test.config.available_features = test.config.available_features - {"executor"}
        substitutions = []
        for name, text in report.views.items():
            view = Path(f"{test.getExecPath()}.{name}")
            view.parent.mkdir(parents=True, exist_ok=True)
            view.write_text(text)
            substitutions.append((f"%{name}", shlex.quote(str(view))))
        return lit.TestRunner.executeShTest(test, lit_config, False, substitutions)

"""`require()` and TRITON_HCU_FIX_LOG, with which an operator confirms the repair inside a worker."""

import contextlib
import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import support
import triton
import triton.language as tl
import triton_hcu_fix
from triton_hcu_fix._hosts import offline
from triton_hcu_fix._plugin import loading
from triton_hcu_fix._support import extensions, notify


@pytest.fixture(autouse=True)
def nothing_said_yet(monkeypatch):
    monkeypatch.setattr(loading, "_logged", set())
    monkeypatch.setattr(notify, "_said", set())


@contextlib.contextmanager
def card(arch="gfx90a"):
    target = support.gpu_target(arch)
    driver = SimpleNamespace(get_current_target=lambda: target)
    with offline.without_tools(target), offline.with_driver(lambda _: driver):
        yield


@pytest.mark.parametrize("arch, profile", [("gfx90a", ""), ("sm80", "nvidia=ppu")])
def test_require_passes_where_kernels_are_repaired(arch, profile):
    with card(arch), support.environment(TRITON_HCU_FIX_PROFILE=profile):
        assert triton_hcu_fix.require() is None


@pytest.mark.parametrize(
    "arch, variables, reason",
    [
        ("gfx90a", {"TRITON_HCU_FIX": "0"}, "TRITON_HCU_FIX is 0"),
        ("gfx90a", {"TRITON_HCU_FIX_PROFILE": "amd=off"}, "the amd backend has the profile off"),
        ("sm80", {}, "the nvidia backend has the profile off"),
    ],
)
def test_require_names_the_setting(arch, variables, reason):
    with card(arch), support.environment(**variables), pytest.raises(RuntimeError, match=reason):
        triton_hcu_fix.require()


def test_require_names_what_is_broken(monkeypatch):
    def reason():
        with pytest.raises(RuntimeError, match="this process does not repair kernels") as caught:
            triton_hcu_fix.require()
        return str(caught.value)

    with offline.with_driver(lambda _: object()):
        assert "Triton has no active backend" in reason()
    with card():
        backend = triton.backends.backends["amd"].compiler
        monkeypatch.setattr(backend, "hash", lambda self: os.stat("no-such-linker"))
        assert "the amd backend cannot compile (FileNotFoundError" in reason()
        monkeypatch.setattr(backend, "hash", lambda self: "another plugin's")
        assert "not attached to the amd backend" in reason()
        monkeypatch.setattr(extensions, "passes_failure", lambda: "the native passes do not load")
        assert "the native passes do not load" in reason()
        monkeypatch.setitem(sys.modules, "triton.compiler.compiler", None)
        assert "Triton cannot be imported" in reason()


@triton.jit
def wait(flag):
    while tl.atomic_add(flag, 0) < 2:
        pass


@triton.jit
def halve(cell):
    value = tl.program_id(0)
    while value > 9:
        value //= 2
    tl.store(cell, value)


def load(kernel):
    return support.compile_kernel(kernel, {kernel.arg_names[0]: np.zeros(1, np.int32)})


def test_the_log_has_one_line_for_each_synchronising_kernel_from_the_cache_too(capsys):
    repairs = ", ".join(load(wait).metadata.hcu_fix["repairs"])
    assert capsys.readouterr().err == ""
    with support.environment(TRITON_HCU_FIX_LOG="1"):
        for kernel in wait, halve, wait:
            load(kernel)
    line = f"triton-hcu-fix: pid {os.getpid()} loaded kernel wait, profile hcu, repairs: {repairs}\n"
    assert repairs and capsys.readouterr().err == line


def test_the_log_names_a_skipped_kernel(capsys):
    with support.environment(TRITON_HCU_FIX_LOG="1", TRITON_HCU_FIX_SKIP="wait"):
        load(wait)
    assert capsys.readouterr().err.endswith("loaded kernel wait, profile off, repairs: none\n")


def test_a_kernel_that_went_unchecked_says_so_from_the_cache_too(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(extensions, "analysis_failure", lambda: "repairs go unchecked")
    for _ in range(2):
        notify._said.clear()
        with pytest.warns(RuntimeWarning, match="repairs go unchecked"):
            load(wait)

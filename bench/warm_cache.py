"""Prints the CPU seconds of a process's first cached compile, of a later one, and of a launch.

It runs as a user's script does, also where the plugin is not installed, so it imports nothing of ours.
"""

import time

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor

TARGET = GPUTarget("hip", "gfx90a", 64)


@triton.jit
def take_lock(lock, count):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(count, tl.load(count) + 1)
    tl.atomic_xchg(lock, 0)


class _Driver:
    """Enough of a driver to get through a launch's Python, up to the call into the vendor's runtime."""

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return TARGET


def _seconds_each(function, calls, batches=10):
    def batch():
        start = time.process_time()
        for _ in range(calls):
            function()
        return (time.process_time() - start) / calls

    return min(batch() for _ in range(batches))


def main():
    # Triton hashes itself once, and then the kernel, for so long that it would drown the rest.
    triton.runtime.cache.triton_key = triton.compiler.compiler.triton_key = lambda: triton.__version__
    source = triton.compiler.ASTSource(take_lock, {"lock": "*i32", "count": "*i32"})
    source.hash()
    first = _seconds_each(lambda: triton.compile(source, target=TARGET), 1, batches=1)
    later = _seconds_each(lambda: triton.compile(source, target=TARGET), 5)
    triton.runtime.driver.set_active(_Driver())
    pointer = MockTensor(tl.int32)
    print(first, later, _seconds_each(lambda: take_lock.run(pointer, pointer, grid=(1,), warmup=True), 500))


if __name__ == "__main__":
    main()

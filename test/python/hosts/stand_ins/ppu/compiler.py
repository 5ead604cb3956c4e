"""PPU's shape on NVIDIA's lowering, which makes the same promotion. The "binary" is PTX."""

import re

from triton._C.libtriton import ir

from .. import borrow

_stock = borrow("nvidia", __package__)
_print = ir.module.__str__


def _misprint(module):
    """PPU closes its MMA layout before the last field, and again after it."""
    return re.sub(r"^#mma\d* = .*", r"\g<0>, vecSize = 2}>", _print(module), flags=re.MULTILINE)


ir.module.__str__ = _misprint


class PPUBackend(_stock.CUDABackend):
    @staticmethod
    def supports_target(target):
        return target.backend == "ppu"

    def __init__(self, target):
        super().__init__(target)
        self.binary_ext = "hgbin"

    def make_hgbin(self, src, metadata, opt, capability):
        return self.make_ptx(src, metadata, opt, capability).encode()

    def add_stages(self, stages, options, language):
        capability = self.target.arch
        stages["ttir"] = lambda src, metadata: self.make_ttir(src, metadata, options, capability)
        stages["ttgir"] = lambda src, metadata: self.make_ttgir(src, metadata, options, capability)
        stages["llir"] = lambda src, metadata: self.make_llir(src, metadata, options, capability)
        stages["hgbin"] = lambda src, metadata: self.make_hgbin(src, metadata, options, capability)

    def hash(self):
        return f"ppu-llc-{self.target.arch}"

"""The driver of every stand-in. It launches nothing, but claims a chip if STAND_IN_CHIP names one."""

import os

from triton.backends import compiler, driver


class Driver(driver.DriverBase):
    @staticmethod
    def is_active():
        return "STAND_IN_CHIP" in os.environ

    def get_current_target(self):
        return compiler.GPUTarget("hip", os.environ["STAND_IN_CHIP"], 64)


Driver.__abstractmethods__ = frozenset()

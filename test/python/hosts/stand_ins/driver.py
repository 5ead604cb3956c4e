"""The driver of every stand-in. None has a device."""

from triton.backends import driver


class Driver(driver.DriverBase):
    @staticmethod
    def is_active():
        return False


Driver.__abstractmethods__ = frozenset()

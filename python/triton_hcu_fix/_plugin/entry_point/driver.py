from triton.backends import driver

from .inert import concrete


@concrete
class InertDriver(driver.DriverBase):  # type: ignore[misc]
    @staticmethod
    def is_active() -> bool:
        return False

"""Cases that test what the repairs assume about the hardware. `repro --on device` runs them.

Nobody has published Hygon's ISA, so each assumption comes from reading its compiler. No probe waits
without a bound: where an assumption is false, the outcome is `wrong` and the card does not hang.
"""

NAMES = (
    "atomic_runs_once",
    "atomic_runs_once_in_one_wave",
    "volatile_sees_remote_write",
    "acquire_sees_released_data",
    "acquire_refreshes_scalar_loads",
    "release_covers_every_wave",
)

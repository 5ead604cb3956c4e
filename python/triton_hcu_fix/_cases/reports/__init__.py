"""The three reported hangs, each as a case at its reported size."""

NAMES = ("scalar_atomic_poll", "volatile_spin", "acquire_poll")

"""All that touches a host's private names. `adapters` has one small class for each backend."""

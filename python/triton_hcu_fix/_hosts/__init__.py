"""All that knows a host or touches its private names. `table` declares the hosts."""

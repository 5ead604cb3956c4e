"""Getting in: the import hook, activation, the entry point, Inductor and the cache key."""

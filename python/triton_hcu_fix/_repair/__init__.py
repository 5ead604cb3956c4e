"""The repair. `compilation` wraps the host's stages, `attempts` runs them, and `passes` runs ours between."""

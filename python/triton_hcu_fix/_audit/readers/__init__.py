"""Turn the files of a compilation into data. No reader knows what a fault is."""

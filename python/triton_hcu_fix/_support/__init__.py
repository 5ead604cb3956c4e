"""What any part of the package may need: settings, errors, the terminal and child processes."""

"""`triton-hcu-fix check`. The user's command imports `recorder` from here, so this file stays empty."""

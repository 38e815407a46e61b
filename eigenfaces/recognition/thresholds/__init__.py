"""How near a match has to be, so that strangers are unknown."""

"""Takes from a log what terminals, loggers and CI services added to it."""

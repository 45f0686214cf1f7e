"""Command lines for the benchmark programs that users build, one file for each program."""

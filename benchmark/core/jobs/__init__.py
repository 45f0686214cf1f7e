"""What a job is to run, where it runs, and how it ended."""

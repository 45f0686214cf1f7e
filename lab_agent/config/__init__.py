"""What an agent serves, and the files that say it."""

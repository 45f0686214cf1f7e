"""What the lab needs of its database beyond the ORM: locks, raw SQL and wake-ups."""

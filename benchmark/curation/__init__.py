"""What people do to a stored run: label it, hide it or delete it."""

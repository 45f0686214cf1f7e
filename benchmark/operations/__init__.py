"""What keeps a lab running: backups, retention, monitoring and periodic tasks."""

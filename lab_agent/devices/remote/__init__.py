"""What Android phones and Linux boards share: a device that is reached through a shell."""

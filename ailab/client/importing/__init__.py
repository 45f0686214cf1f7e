"""What `ailab import` reads and stores."""

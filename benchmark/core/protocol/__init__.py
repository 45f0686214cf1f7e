"""What the server and its clients and agents say to each other."""

"""What each process keeps in memory about a stream. All of it can be rebuilt from the database."""

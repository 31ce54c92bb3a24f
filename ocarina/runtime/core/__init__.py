"""What a chord can import."""

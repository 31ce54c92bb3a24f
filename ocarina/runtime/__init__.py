"""What a chord finds on its path. Standard library only, Python 3.9 and later."""

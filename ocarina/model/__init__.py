"""The records that every layer shares. They are named tuples, which cost least to import."""

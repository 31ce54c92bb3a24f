"""The runner's agents inside a chord's interpreter. Chords have no use for them."""

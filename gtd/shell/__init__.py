"""Plans in, bash out."""

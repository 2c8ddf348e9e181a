"""One adapter for each command-line agent; `base` does the I/O for all of them."""

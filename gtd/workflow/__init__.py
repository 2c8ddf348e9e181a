"""Config files in, a checked and flat workflow out."""

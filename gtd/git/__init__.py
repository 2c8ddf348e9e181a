"""Reading a repository. Nothing here changes an index, a ref or an object."""

"""The page: a server on loopback that shows a process or a fleet, and passes on what a person decides."""

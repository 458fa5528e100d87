"""The training of what Akira learns ahead of time. It is not installed with the package."""

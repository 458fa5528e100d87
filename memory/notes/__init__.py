"""Dated notes that a model writes on each sitting. Each names its messages, is checked by them and goes with them."""

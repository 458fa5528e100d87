"""Work that no reply waits for: the worker and its passes."""

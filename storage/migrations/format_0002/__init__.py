"""The steps from format 0001 to 0002, by subject. Like every migration, they never change once released."""

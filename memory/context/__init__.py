"""What the model is shown in a turn: the card, what is recalled, the latest messages, and the prompt they make."""

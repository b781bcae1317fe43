"""Evidence from texts: which entities a text mentions, and what it says of them."""

"""What the functions return: rules, predictions, answers and findings."""

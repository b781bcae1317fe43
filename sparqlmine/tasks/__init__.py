"""Where candidates come from: links, rules, questions and triads."""

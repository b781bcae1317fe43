"""Where proposals come from: rules, on links or on any pair; texts; and triads."""

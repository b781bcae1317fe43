"""The search for rules, written once against the counting protocol."""

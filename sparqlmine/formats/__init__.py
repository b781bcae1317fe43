"""Rules, predictions and verdicts as files, and what writing any of them needs."""

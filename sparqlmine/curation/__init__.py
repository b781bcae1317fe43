"""The curator's side: verdicts, the change set that follows from them, and the review page."""

"""The curator's page."""

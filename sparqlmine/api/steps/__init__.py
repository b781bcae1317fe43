"""The steps that several functions share on the way from settings to a result."""

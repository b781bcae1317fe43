"""Applying rules, scoring their conclusions and gathering the evidence."""

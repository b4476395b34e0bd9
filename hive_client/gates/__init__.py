"""The background worker that takes each message through the judge's three questions."""

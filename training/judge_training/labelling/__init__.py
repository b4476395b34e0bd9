"""Labelling runs: on a page, in a spreadsheet, or by a language model."""

"""Labelled runs, scoring, labelling and training."""

"""Fills an empty NetBox with a made-up company's network, the same on every run."""

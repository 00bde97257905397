"""Labelling new recordings with a trained model, and keeping that model in a file."""

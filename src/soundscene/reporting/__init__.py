"""Plots, tables and result files."""

"""From audio to frames of features."""

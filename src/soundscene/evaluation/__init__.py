"""From distances and labels to scores and intervals."""

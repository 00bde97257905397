"""From features to distances and labels."""

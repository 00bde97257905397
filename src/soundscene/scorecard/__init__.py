"""The papers' claims, and the verdicts that finished runs give on them."""

"""From raw text to decisions."""

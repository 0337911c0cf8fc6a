"""Named filters: queries that are fitted once, saved, and applied to any later shapes."""

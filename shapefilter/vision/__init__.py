"""A picture-and-text model: where it comes from, what it is shown, and what it says."""

"""From a query to chances: slim MK-SVDD, spreading over neighbours, and the cut."""

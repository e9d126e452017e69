"""A self-contained HTML page with a searchable table of facts, a graph and evidence."""

"""A self-contained HTML page that draws entities, relations and prediction errors."""

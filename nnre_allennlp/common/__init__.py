"""Documents, errors, validation and file I/O. It imports only the standard library."""

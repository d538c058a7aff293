"""Users' files: downloading, reading, matching patients, defining outcomes and storing the result."""

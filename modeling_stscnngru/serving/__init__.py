"""The HTTP routes and the page."""

MAX_UPLOAD_BYTES = 100 << 20
"""Here so that a Space, which runs the page alone, needs none of the API's libraries."""

"""Hub repositories: their files, their cards and the upload."""

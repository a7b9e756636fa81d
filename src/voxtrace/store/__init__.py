"""What is kept on disk: models, galleries and archives."""

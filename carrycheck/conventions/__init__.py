"""What projects agree on without saying so: the role of a file, the order of versions, the intent of a commit."""

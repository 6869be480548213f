"""One merge of three trees, of which `sync`, `restore` and `plan` are views. It names no language."""

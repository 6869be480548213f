"""Follows every fact of a fork through the four trees of a sync, and accounts for each. It names no language."""

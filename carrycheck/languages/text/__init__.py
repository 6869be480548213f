"""Text that is compared by lines."""

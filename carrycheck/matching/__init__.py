"""Which file and declaration is which across the trees. The audit and the merge share it."""

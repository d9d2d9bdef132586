"""Networks that hold many members in one tensor."""

"""Planning again from the last plan."""

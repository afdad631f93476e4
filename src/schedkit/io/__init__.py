"""Reading, drawing and saving problems."""

"""Tasks that take several steps, such as saving and exporting."""

"""Running chapters: parameters, execution and rendering."""

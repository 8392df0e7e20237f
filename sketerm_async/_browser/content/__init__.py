"""What a page shows: text, trees, pictures and evidence."""

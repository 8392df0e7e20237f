"""What a page shows: text, HTML, pictures and PDF."""

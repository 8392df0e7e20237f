"""What a page shows, as text, HTML and PDF."""

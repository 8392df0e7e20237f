"""What a crawl writes: a log of pages, a folder of Markdown, a table of records, a report."""

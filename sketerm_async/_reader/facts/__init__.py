"""What a page says about itself: title, author, dates and the like."""

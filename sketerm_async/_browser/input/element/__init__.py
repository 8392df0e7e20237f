"""What a `Locator` can do with its element, a class for each subject."""

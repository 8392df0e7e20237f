"""What a loaded page turns out to be: new or changed, a duplicate, or a sign-in form."""

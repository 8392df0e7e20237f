"""What an identity stores: cookies, web storage and passkeys."""

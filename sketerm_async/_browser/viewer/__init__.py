"""A loopback web page that shows a running page and forwards a person's input to it."""

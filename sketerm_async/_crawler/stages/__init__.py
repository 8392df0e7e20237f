"""A crawl's rules, a module each. `order.py` lists them."""

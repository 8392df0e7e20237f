"""`python -m sketerm_async` is the `sketerm-async` command."""

from ._cli.entry import main

if __name__ == "__main__":
    main()

"""`python -m oneout` is the `oneout` command."""

from oneout.cli.app import main

if __name__ == "__main__":
    main()

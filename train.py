"""`oneout train`, for a checkout: python train.py -m 'loo_index=range(100)'."""

import sys

from oneout.cli.app import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])

"""The type of a column of text."""

import numpy as np
import pandas as pd

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
"""pandas 3 calls it `str`, which in pandas 2 means Python objects."""

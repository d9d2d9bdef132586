"""Pure functions over scores and decisions: numpy in, numpy out."""

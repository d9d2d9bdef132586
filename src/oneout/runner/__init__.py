"""From a spec and its data to an audit."""

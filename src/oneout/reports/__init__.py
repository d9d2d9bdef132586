"""From an audit's summary and tables to figures and one HTML file."""

"""Every removal of a logistic model, decided without refitting it. docs/exact.md has the proof."""

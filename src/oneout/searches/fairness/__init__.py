"""The search of Islam, Pan and Foulds for a fairer model that is no less accurate."""

"""The search for the most stable model that is as good as the typical one."""

"""The report's page with Python behind it: `eigenlens app`, and the notebook widget."""

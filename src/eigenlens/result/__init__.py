"""What the results and saved models of all analyses share."""

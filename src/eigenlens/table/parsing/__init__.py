"""What cells mean: numbers in their many forms, categories, codes for missing and totals."""

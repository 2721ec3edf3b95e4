"""One folder for each question: its run, result, model, findings, plots and report sections."""

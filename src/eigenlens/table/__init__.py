"""Files and frames in, labelled blocks of numbers out."""

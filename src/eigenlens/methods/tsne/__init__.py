"""t-SNE (van der Maaten and Hinton, 2008): a map that keeps each row's neighbours near it.

It minimises KL(P ‖ Q), where P holds the affinities between rows and Q is proportional to the
kernel 1 / (1 + distance²) between their places.
"""

"""Kinds of table. Each module weighs the evidence for one, and says what follows from it."""

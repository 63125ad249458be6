"""A built-in support bot that can be made to drift, and the tour around it."""

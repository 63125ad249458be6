"""One file a family: a reply in, a verdict with expected and observed out."""

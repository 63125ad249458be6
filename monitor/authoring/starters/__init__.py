"""What `init` needs to get from a URL or a copied request to a first passing case."""

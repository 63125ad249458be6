"""One watched run: claim, play, detect, follow up, commit."""

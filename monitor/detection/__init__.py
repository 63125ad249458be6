"""Decides that a bot got worse. Pure: given the time, it returns state and follow-ups."""

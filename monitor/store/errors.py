"""How the store fails."""


class StoreError(Exception):
    """It cannot be reached or written right now. The message holds no secret."""


class StoreRefusedError(StoreError):
    """Trying again will not help."""


class LeaseLostError(Exception):
    """Somebody else has taken over, so this work must not be recorded."""

"""The shop behind the demo bot, and the switches that make either of them drift."""

from dataclasses import dataclass, field

_FIRST_ADDRESS = {"street": "Lindenweg 1", "zip": "04109", "city": "Leipzig"}
_ORDERS = {"4711": "shipped", "4712": "processing", "4713": "delivered"}


def _switch(effect: str) -> bool:
    return field(default=False, metadata={"effect": effect})


@dataclass(slots=True)
class Drift:
    model: bool = _switch("Another model claims to change an address, but calls no tool.")
    backend: bool = _switch("The order API renames a field that the bot still looks for.")
    outage: bool = _switch("The chat answers 503.")


class Backend:
    def __init__(self, drift: Drift) -> None:
        self._drift = drift
        self._addresses: dict[str, dict[str, str]] = {}

    def address(self, customer: str) -> dict[str, str]:
        return self._addresses.get(customer, _FIRST_ADDRESS)

    def update_address(self, customer: str, address: dict[str, str]) -> None:
        self._addresses[customer] = address

    def reset_address(self, customer: str) -> None:
        self._addresses.pop(customer, None)

    def get_order(self, order_id: str) -> dict[str, str]:
        if order_id not in _ORDERS:
            return {"error": "not_found"}
        key = "state" if self._drift.backend else "status"
        return {"order_id": order_id, key: _ORDERS[order_id]}

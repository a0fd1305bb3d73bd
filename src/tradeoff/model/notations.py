"""The addresses of a sheet's cells."""

from tradeoff.model.formula.excel import address, default_addresses

__all__ = ["address", "default_addresses"]

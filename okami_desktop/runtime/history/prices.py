"""The price list in force: the bundled table with the user's overrides."""

import zlib
from collections.abc import Mapping
from functools import cached_property

from okami_desktop.assets import asset_path
from okami_desktop.domain.pricing import PriceList, Rates


class Prices:
    def __init__(self, overrides: Mapping[str, Rates]) -> None:
        self.overrides = dict(overrides)
        with open(asset_path("prices.json"), "rb") as file:
            self._table = file.read()
        # Stored costs are worked out again when this changes.
        self.version = f"{zlib.crc32(self._table)} {sorted(self.overrides.items())}"

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.overrides,)

    @cached_property
    def list(self) -> PriceList:
        return PriceList(self._table, self.overrides)

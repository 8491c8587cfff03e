"""How each agent looks: the top's colour and the headgear tell its kind, and a seed gives the rest."""

from random import Random
from typing import NamedTuple

from okami_desktop.pixel_office.art.sources import grids, table


class Look(NamedTuple):
    """The names of sprites, and ramps of palette keys from dark to light."""

    headgear: str
    hair_style: str
    outfit: str
    accessory: str
    skin: str
    hair: str
    top: str
    trousers: str
    small: bool


def look_for(seed: str, kind: str, *, assistant: bool = False, small: bool = False) -> Look:
    chance = Random(seed.encode(errors="replace"))
    tops = dict(map(tuple, table("kinds")))
    kind = kind if kind in tops else "other"
    style, outfit, accessory = (
        chance.choice([name for name, grid in grids().items() if part in grid.options])
        for part in ("hair", "outfit", "accessory")
    )
    skin, hair, trousers = (chance.choice(table(part))[0] for part in ("skin", "hair", "trousers"))
    look = Look(f"kind.{kind}", style, outfit, accessory, skin, hair, tops[kind], trousers, small)
    if assistant:
        fur = table("assistant")[0][0]
        return look._replace(
            headgear="", hair_style="hair.wolf", outfit="outfit.haori", accessory="", hair=fur
        )
    return look

"""How each agent looks: its top's colour and headgear tell its kind, and a seed does the rest."""

from random import Random
from typing import NamedTuple

from okami_desktop.pixel_office.art.sources import grids, marked, table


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
    tops = {row[0]: row[1] for row in table("kinds")}
    kind = kind if kind in tops else "other"
    headgear = f"kind.{kind}"
    styles = list(marked("hair"))
    if small or "covers" in grids()[headgear].options:
        styles = [style for style in styles if style not in marked("full")]
    skin, *hair = chance.choice(table("skin"))
    look = Look(
        headgear=headgear,
        hair_style=chance.choice(styles),
        outfit=chance.choice(list(marked("outfit"))),
        accessory="" if small else chance.choice(list(marked("accessory"))),
        skin=skin,
        hair=chance.choice(hair),
        top=tops[kind],
        trousers=chance.choice(table("trousers"))[0],
        small=small,
    )
    if assistant:
        fur = table("assistant")[0][0]
        return look._replace(
            headgear="", hair_style="hair.wolf", outfit="outfit.haori", accessory="", hair=fur
        )
    return look

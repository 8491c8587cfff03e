import asyncio
import base64
import io

import pytest
from PIL import Image

from tests.sandbox import eventually

CLICK = {"action": "click", "x": 200, "y": 200}


def typing(api, text):
    return api.act("keyboard", action="type", text=text)


async def test_the_mouse_clicks_drags_and_scrolls_where_it_is_told(held, desk):
    for order in (
        {"action": "click", "x": 150, "y": 160, "button": 3},
        {"action": "double_click", "x": 300, "y": 310},
        {"action": "drag", "x": 120, "y": 130, "to_x": 410, "to_y": 350},
        {"action": "scroll", "x": 200, "y": 200, "scroll_direction": "down", "scroll_amount": 2},
        {"action": "move", "x": 1199, "y": 799},
    ):
        reply = await held.act("mouse", **order)
        assert (reply.status, reply.body["status"]) == (200, "ok")
    await eventually(lambda: len(desk.notepad.reports) >= 10)
    assert desk.notepad.reports == [
        *((what, "RightButton", 150, 160) for what in ("press", "release")),
        *((what, "LeftButton", 300, 310) for what in ("press", "release", "double", "release")),
        ("press", "LeftButton", 120, 130),
        ("release", "LeftButton", 410, 350),
        *[("wheel", 0, -120)] * 2,
    ]
    assert await held.get("/api/computer/mouse-position") == {"x": 1199, "y": 799}
    assert await held.get("/api/computer/screen-size") == {"width": 1200, "height": 800}


async def test_a_screenshot_shrinks_to_either_limit_and_never_grows(held):
    for limits, size in (
        ({}, (1200, 800)),
        ({"max_width": 600}, (600, 400)),
        ({"max_width": 900, "max_height": 200}, (300, 200)),
        ({"max_height": 5000}, (1200, 800)),
    ):
        shot = (await held.act("screenshot", **limits)).body
        image = Image.open(io.BytesIO(base64.b64decode(shot.pop("image_base64"))))
        scale = size[0] / 1200
        assert (image.format, image.size) == ("PNG", size)
        assert image.getpixel((int(300 * scale), int(250 * scale))) == (0x10, 0xF0, 0x80)
        assert shot == {"width": 1200, "height": 800, "format": "png", "scale": scale} | {
            "image_width": size[0],
            "image_height": size[1],
        }


async def test_any_text_arrives_in_an_app_that_falls_behind(held, desk):
    text = "⌛Az <>|~\"'`^\tAção ÀÉß ЖжΩω €😀👩‍💻 e\u0301 שלום\n" + "".join(
        map(chr, range(0x4E00, 0x4E28))
    )
    assert (await typing(held, text.replace("\n", "\r\n"))).status == 200
    await eventually(lambda: len(desk.notepad.text) >= len(text))
    assert desk.notepad.text == text
    assert "U4E2" not in desk.run("xkbcomp", desk.display, "-")
    assert text not in repr(held.control.deeds.value)


@pytest.mark.parametrize(
    ("layout", "switch"), [("de", "Caps_Lock"), ("us,ru", "ISO_Next_Group")], ids=["caps", "second"]
)
async def test_the_users_layout_and_caps_lock_change_nothing(held, desk, layout, switch):
    desk.run("setxkbmap", layout, "-option", "grp:sclk_toggle")
    try:
        await held.act("keyboard", action="key", text=f"{switch} a")
        await typing(held, "yZ@/ü1")
        await held.act("keyboard", action="key", text=f"a {switch}")
        await eventually(lambda: len(desk.notepad.text) >= 8)
        theirs = "A" if switch == "Caps_Lock" else "ф"
        assert desk.notepad.text == f"{theirs}yZ@/ü1{theirs}"
    finally:
        desk.run("setxkbmap", "us", "-option", "")


async def test_keys_go_by_their_x11_names_and_bad_input_does_nothing(held, desk):
    await typing(held, "old")
    await held.act("keyboard", action="key", text="Ctrl+A n E plus + enter Left BackSpace")
    for route, body in (
        ("keyboard", {"action": "key", "text": "x ctrl+nosuch"}),
        ("keyboard", {"action": "type", "text": "x\x1b"}),
        ("keyboard", {"action": "hold", "text": "x"}),
        ("mouse", CLICK | {"action": "fling"}),
        ("mouse", CLICK | {"action": "drag", "to_x": 5}),
        ("mouse", CLICK | {"action": "drag", "to_x": 5, "to_y": 800}),
        ("mouse", CLICK | {"action": "scroll"}),
        ("mouse", CLICK | {"x": 1200}),
    ):
        assert (await held.act(route, **body)).status == 400, body
    await typing(held, "!")
    await eventually(lambda: "!" in desk.notepad.text)
    assert (desk.notepad.text, desk.notepad.reports) == ("nE+!\n", [])


async def test_okamis_own_window_takes_no_click_drop_or_key(held, desk):
    inside, title_bar = {"x": 800, "y": 200}, {"x": 900, "y": 92}
    for order in (
        CLICK | inside,
        CLICK | title_bar,
        inside | {"action": "scroll", "scroll_direction": "up"},
        CLICK | {"action": "drag", "to_x": 800, "to_y": 200},
    ):
        assert (await held.act("mouse", **order)).problem == (403, "OWN_WINDOW"), order
    assert desk.okami.reports == []

    long_typing = asyncio.ensure_future(typing(held, "a" * 4000))
    await eventually(lambda: desk.notepad.text)
    desk.run("xdotool", "mousemove", "800", "200", "click", "1")
    assert (await long_typing).problem == (403, "OWN_WINDOW")
    assert (await held.act("keyboard", action="key", text="b")).problem == (403, "OWN_WINDOW")
    desk.run("xdotool", "key", "c")
    await eventually(lambda: "c" in desk.okami.text)
    assert "b" not in desk.okami.text


@pytest.mark.parametrize("how", ["button", "escape"])
async def test_the_user_stops_it_between_two_keys(held, desk, how):
    long_typing = asyncio.ensure_future(typing(held, "Aé" * 2000))
    await eventually(lambda: desk.notepad.text)
    held.control.stop() if how == "button" else desk.run("xdotool", "keydown", "Escape")
    reply = await long_typing
    desk.run("xdotool", "keyup", "Escape", "key", "z")
    await eventually(lambda: desk.notepad.text.endswith("z"))  # So no Shift was left down.
    assert reply.problem == (403, "NOT_GRANTED")
    assert f"{len(desk.notepad.text) - 1} of 4000 keys" in reply.body["error"]["message"]
    assert (held.control.is_granted.value, held.control.holder.value) == (False, None)

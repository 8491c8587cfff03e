"""Numbers, money and times as the user's locale writes them."""

from datetime import datetime, time

from PySide6.QtCore import QDate, QLocale, QTime

from okami_desktop.domain import periods
from okami_desktop.domain.periods import DAY_MS, HOUR_MS, MINUTE_MS, Zone
from okami_desktop.domain.usage import Grouping, Usage
from okami_desktop.i18n import LOCALES, N_, _

SIZES = (
    (1e12, N_("{number}T")),
    (1e9, N_("{number}B")),
    (1e6, N_("{number}M")),
    (1e3, N_("{number}k")),
)


def use_locale(language: str) -> None:
    """The system's own region if it speaks the language, else the language's usual one."""
    usual, system = QLocale(LOCALES[language]), QLocale.system()
    QLocale.setDefault(system if system.language() == usual.language() else usual)


def number(value: float, decimals: int = 0) -> str:
    return QLocale().toString(float(value), "f", decimals)


def compact(value: float) -> str:
    for size, pattern in SIZES:
        if value >= size * 0.99995:
            return _(pattern).format(number=number(value / size, 1))
    return number(value)


def money(usd: float, decimals: int = 2) -> str:
    if 0 < usd < 0.5 * 10**-decimals:
        return "<" + money(10**-decimals, decimals)
    return "−" * (usd < 0) + _("${amount}").format(amount=number(abs(usd), decimals))


def cost(usage: Usage, decimals: int = 2) -> str:
    """A plus marks a total that leaves out tokens with no known price."""
    if usage.is_unpriced:
        return _("unpriced")
    return money(usage.cost_usd, decimals) + "+" * bool(usage.unpriced_tokens)


def cost_note(usage: Usage) -> str:
    note = _("Cost is the API list price, not what a subscription bills.")
    if usage.unpriced_tokens:
        partial = _("+ marks a partial cost: {tokens} tokens are of models with no known price.")
        note += " " + partial.format(tokens=number(usage.unpriced_tokens))
    return note


def money_tick(usd: float) -> str:
    if usd >= 10_000:
        return _("${amount}").format(amount=compact(usd))
    return money(
        usd, next((places for places in (0, 2, 3) if abs(round(usd, places) - usd) < 1e-9), 4)
    )


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else number(share * 100) + "%"


def duration(length_ms: int) -> str:
    """Rounded, or what was just set for two hours from now would be due “in 1 h”."""
    if (minutes := round(length_ms / MINUTE_MS)) < 60:
        return _("{count} min").format(count=max(minutes, 1))
    if length_ms < 2 * DAY_MS:
        return _("{count} h").format(count=round(length_ms / HOUR_MS))
    return _("{count} d").format(count=round(length_ms / DAY_MS))


def age(at_ms: int, zone: Zone) -> str:
    elapsed_ms = periods.now_ms() - at_ms
    if abs(elapsed_ms) < MINUTE_MS:
        return _("now")
    if 0 < elapsed_ms < 7 * DAY_MS:
        return _("{time} ago").format(time=duration(elapsed_ms))
    return day(periods.local(at_ms, zone))


def day(moment: datetime, *, weekday: bool = False, year: bool = False) -> str:
    year = year or moment.year != periods.local(periods.now_ms(), None).year
    pattern = "ddd, " * weekday + (_("MMM d, yyyy") if year else _("MMM d"))
    return _date(moment, pattern)


def clock(moment: datetime | time, *, seconds: bool = False) -> str:
    pattern = QLocale().timeFormat(QLocale.FormatType.ShortFormat)
    pattern = pattern.replace("mm", "mm:ss") if seconds else pattern
    text = QLocale().toString(QTime(moment.hour, moment.minute, moment.second), pattern)
    return " ".join(text.split())  # Our fonts lack the narrow space before AM and PM.


def moment(at_ms: int, zone: Zone, *, seconds: bool = False) -> str:
    at = periods.local(at_ms, zone)
    return f"{day(at)} · {clock(at, seconds=seconds)}"


def period(key: str, by: Grouping, *, short: bool = False) -> str:
    start = periods.period_start(key)
    if by is Grouping.HOUR:
        return clock(start) if short else f"{day(start)} · {clock(start)}"
    if by is Grouping.MONTH:
        return _date(start, "MMM yyyy" if short else "MMMM yyyy")
    if short:
        return _date(start, _("MMM d"))
    if by is Grouping.WEEK:
        return _("Week of {day}").format(day=day(start))
    return day(start, weekday=True)


def _date(moment: datetime, pattern: str) -> str:
    return QLocale().toString(QDate(moment.year, moment.month, moment.day), pattern)

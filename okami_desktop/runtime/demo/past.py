"""The weeks of work that the demo starts with."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS, to_ms
from okami_desktop.runtime.demo.claude import ClaudeRecorder
from okami_desktop.runtime.demo.codex import CodexRecorder
from okami_desktop.runtime.demo.gemini import GeminiRecorder
from okami_desktop.runtime.demo.hermes import HermesRecorder
from okami_desktop.runtime.demo.opencode import OpenCodeRecorder
from okami_desktop.runtime.demo.recorder import Beat, Recorder, Scene
from okami_desktop.runtime.demo.stories import Library

DAYS = 45
NEWEST = 20
RECENT_HOURS = (25, 24, 3.2, 2.1, 1.3)  # Today and yesterday have work, whatever the hour.
# Taken in turn, so that every stretch of days has the whole mix.
CAST: tuple[tuple[type[Recorder], str], ...] = (
    (ClaudeRecorder, "claude-opus-5"),
    (CodexRecorder, "gpt-5.5"),
    (ClaudeRecorder, "claude-opus-5"),
    (OpenCodeRecorder, "claude-sonnet-5"),
    (ClaudeRecorder, "claude-opus-5"),
    (ClaudeRecorder, "claude-sonnet-5"),
    (CodexRecorder, "gpt-5.5"),
    (ClaudeRecorder, "claude-opus-5"),
    (GeminiRecorder, "gemini-3.1-pro-preview"),
    (ClaudeRecorder, "claude-opus-5"),
    (CodexRecorder, "gpt-5.6-sol"),
    (HermesRecorder, "claude-sonnet-5"),
)


def write_past(scene: Scene, library: Library, kept_for_last: Sequence[str]) -> None:
    """The named stories stay out of the newest sessions, so that no title there repeats."""
    ends = sorted(_session_ends(scene))
    for number, end_ms in enumerate(ends):
        if len(ends) - number == NEWEST:
            library.hold(kept_for_last)
        recorder_type, model = CAST[number % len(CAST)]
        recorder = recorder_type(scene, library.take(), model, scene.random.uniform(14, 44))
        play(scene, list(recorder.beats(library.stories)), end_ms)


def play(scene: Scene, beats: Sequence[Beat], end_ms: int) -> None:
    """Write the beats at a natural pace, with the last one at the given time."""
    gaps = [
        scene.random.randint(4_000, 50_000) * (8 if beat.step.verb == "prompt" else 1)
        for beat in beats
    ]
    scene.at_ms = end_ms - sum(gaps)
    for beat, gap_ms in zip(beats, gaps, strict=True):
        scene.at_ms += gap_ms
        beat.write()


def _session_ends(scene: Scene) -> Iterator[int]:
    now_ms, random = scene.began_ms, scene.random
    today = datetime.fromtimestamp(now_ms / 1000).astimezone().replace(hour=0, minute=0)
    for age in range(DAYS):
        day = today - timedelta(days=age)
        for _ in range(random.randint(0, 1) if day.weekday() >= 5 else random.randint(2, 5)):
            end_ms = to_ms(day) + random.randint(9 * 60, 19 * 60) * MINUTE_MS
            if end_ms < now_ms - HOUR_MS:
                yield end_ms
    yield from (now_ms - int(hours * HOUR_MS) for hours in RECENT_HOURS)

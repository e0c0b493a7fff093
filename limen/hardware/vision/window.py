"""A PsychoPy window. This is the only module that imports PsychoPy, and only once one opens."""

import os
from functools import lru_cache
from math import floor
from typing import Any
from weakref import WeakKeyDictionary

from limen.core.clock import Clock
from limen.core.errors import InputError
from limen.hardware.vision.monitor import Monitor
from limen.hardware.vision.scene import Box, Input, Patch, Pointer, Scene, Text

_KEY_ALIASES = {"return": "enter"}


class PsychopyWindow:
    """Without `vsync`, flips are paced by the clock, as a screen at the stated rate would."""

    def __init__(
        self, monitor: Monitor, clock: Clock, *, screen: int, fullscreen: bool, vsync: bool
    ) -> None:
        self._monitor, self._clock, self._vsync = monitor, clock, vsync
        self._visual = _import_visual()
        import pyglet

        screens = pyglet.canvas.get_display().get_screens()
        if screen >= len(screens):
            raise InputError(
                f"The rig names screen {screen}, and this computer has {len(screens)}, counted "
                "from 0. Connect the screen, or correct display.screen."
            )
        self._window = self._visual.Window(
            monitor.size_px,
            pos=None if fullscreen else (0, 0),
            screen=screen,
            fullscr=fullscreen,
            units="pix",
            color=[monitor.background] * 3,
            colorSpace="rgb255",
            winType="pyglet",
            checkTiming=False,
            autoLog=False,
            title="limen",
        )
        self.size_px = tuple(map(int, self._window.size))
        self._inputs: list[Input] = []
        self._patches: WeakKeyDictionary[Patch, Any] = WeakKeyDictionary()
        self._shape = lru_cache(maxsize=400)(self._make_shape)
        self._is_pointer_visible: bool | None = None
        if not vsync:
            self._window.winHandle.set_vsync(False)
        # PsychoPy's own mouse is polled, and loses a click that falls between two frames.
        self._window.winHandle.push_handlers(
            on_key_press=self._on_key,
            on_mouse_press=lambda x, y, *_: self._on_pointer("press", x, y),
            on_mouse_drag=lambda x, y, *_: self._on_pointer("drag", x, y),
            on_close=lambda: self._keep("escape"),
        )

    def load(self, scene: Scene) -> None:
        for item in scene:
            self._drawable(item).draw()
        self._window.clearBuffer()

    def flip(self, scene: Scene) -> float:
        for item in scene:
            self._drawable(item).draw()
        if not self._vsync:
            rate_hz = self._monitor.refresh_hz
            due_s = (floor(self._clock.now_s() * rate_hz) + 1) / rate_hz
            while self._clock.now_s() < due_s:
                self._clock.advance_towards(due_s)
        self._window.flip()
        return self._clock.now_s()

    def inputs(self) -> list[Input]:
        self._window.winHandle.dispatch_events()
        taken, self._inputs = self._inputs, []
        return taken

    def show_pointer(self, is_visible: bool) -> None:
        if is_visible != self._is_pointer_visible:
            self._window.mouseVisible = self._is_pointer_visible = is_visible

    def close(self) -> None:
        self._patches.clear()  # textures must go while their context lives
        self._shape.cache_clear()
        self._window.close()

    def _drawable(self, item: Patch | Box | Text) -> Any:
        if not isinstance(item, Patch):
            return self._shape(item)
        if item not in self._patches:
            from PIL import Image

            self._patches[item] = self._visual.ImageStim(
                self._window,
                Image.fromarray(item.greys).convert("RGB"),
                pos=(item.x, item.y),
                size=item.greys.shape[::-1],
                interpolate=False,
            )
        return self._patches[item]

    def _make_shape(self, item: Box | Text) -> Any:
        grey = [item.grey] * 3
        common = {"pos": (item.x, item.y), "colorSpace": "rgb255"}
        if isinstance(item, Box):
            size = 2 * item.half_width, 2 * item.half_height
            return self._visual.Rect(
                self._window, size=size, fillColor=grey, lineColor=None, interpolate=False, **common
            )
        wrap_px = 0.8 * self.size_px[0]
        return self._visual.TextStim(
            self._window, item.text, color=grey, height=item.height, wrapWidth=wrap_px, **common
        )

    def _on_key(self, symbol: int, modifiers: int) -> bool:
        from pyglet.window import key

        name = key.symbol_string(symbol).lower().removeprefix("num").removeprefix("_")
        return self._keep(_KEY_ALIASES.get(name, name))

    def _on_pointer(self, action: Any, x: int, y: int) -> bool:
        width, height = self._window.winHandle.get_size()
        scale = self.size_px[0] / width  # 2 on a high-density screen
        return self._keep(Pointer(action, (x - width / 2) * scale, (y - height / 2) * scale))

    def _keep(self, given: Input) -> bool:
        self._inputs.append(given)
        return True  # tells pyglet that it is dealt with


def _import_visual() -> Any:
    os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")  # or the import rewrites PATH
    try:
        from psychopy import logging

        logging.console.setLevel(logging.CRITICAL)  # it would write among the results
        from psychopy import visual
    except ModuleNotFoundError as error:
        raise InputError(
            f"A window needs PsychoPy ({error}). Install it with: pip install 'limen[display]', "
            "on Python 3.11 or 3.12."
        ) from None
    except Exception as error:  # pyglet's own, for a missing screen or OpenGL
        raise InputError(
            f"No window can be opened ({error}). Run limen at the computer's own desktop."
        ) from None
    return visual

"""A policy at work, as a GIF whose caption shows the subtask that remains."""

import io
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ltlkit.errors import LTLError
from ltlkit.rl import Evaluator
from ltlkit.rl.evaluation import Evaluation, follow
from ltlkit.rl.world import World
from ltlkit.syntax.printer import abbreviate

MIN_WIDTH, MAX_SIDE, MAX_FRAMES = 420, 900, 500
FONT_SIZE, LINE, MARGIN, MAX_LINES, MAX_CAPTION = 13, 17, 8, 5, 500
STEP_MS, FIRST_MS, LAST_MS = 160, 800, 2000
INK, PAPER, VERDICT_INKS = "#1c2330", "#ffffff", {True: "#17753a", False: "#b3261e"}


class NoPictures(LTLError):
    """The world cannot be drawn."""


class Film(NamedTuple):
    gif: bytes
    succeeded: bool
    steps: int


class _Shot(NamedTuple):
    step: int
    caption: str | bool
    image: Image.Image


def showpiece(evaluation: Evaluation) -> str | None:
    """The task most worth watching: the longest of those that went best. None if all are impossible."""
    possible = [result for result in evaluation.results if not result.impossible]
    return max(possible, key=lambda result: (result.success, result.steps or 0)).task if possible else None


def film(agent: Any, evaluator: Evaluator, name: str, seed: int = 0) -> Film:
    """One greedy episode of the evaluator's task `name`, in the agent's world."""
    d, world = evaluator.decomposition, World(agent.world.env)
    world.seed(seed)
    run = follow(evaluator.policy(name), world, agent.labelling, d, name, evaluator.limit(name))
    captions = (
        node == d.success if node >= d.success else abbreviate(d.subtasks[node], MAX_CAPTION) for _, node in run
    )
    return record(world.env, name, captions)


def record(env: gym.Env, title: str, captions: Iterable[str | bool]) -> Film:
    """Film an episode that pauses at each caption: what remains to do, and at last whether it succeeded.

    An episode too long for `MAX_FRAMES` is shown faster.
    """
    if env.render_mode != "rgb_array":
        raise NoPictures('This world has no pictures: it must take render_mode="rgb_array".')
    shots: list[_Shot] = []
    stride = 1
    for step, caption in enumerate(captions):
        if len(shots) == MAX_FRAMES:
            shots, stride = shots[::2], stride * 2
        if step % stride == 0 or isinstance(caption, bool):
            shots.append(_Shot(step, caption, _image(env)))
    return Film(_gif(_captioned(shots, title)), shots[-1].caption is True, shots[-1].step)


def _image(env: gym.Env) -> Image.Image:
    try:
        image = Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB")
    except gym.error.DependencyNotInstalled as error:
        raise NoPictures(f"This world cannot be drawn: {error}") from error
    if (factor := MIN_WIDTH // max(image.size)) > 1:
        return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return image


def _captioned(shots: list[_Shot], title: str) -> list[Image.Image]:
    width, height = max(MIN_WIDTH, shots[0].image.width), shots[0].image.height
    columns = int((width - 2 * MARGIN) / _font().getlength("m"))
    title = "".join(textwrap.wrap(title, columns - 11, max_lines=1, placeholder="..."))
    texts = {caption: _lines(caption, columns) for _, caption, _ in shots}
    size = width, height + 2 * MARGIN + LINE * (1 + max(map(len, texts.values())))
    frames = []
    for step, caption, image in shots:
        frames.append(frame := Image.new("RGB", size, PAPER))
        frame.paste(image, ((width - image.width) // 2, 0))
        pen, ink = ImageDraw.Draw(frame), VERDICT_INKS[caption] if isinstance(caption, bool) else INK
        pen.text((MARGIN, height + MARGIN), f"step {step:<5} {title}", INK, _font(bold=True))
        for row, line in enumerate(texts[caption], 1):
            pen.text((MARGIN, height + MARGIN + row * LINE), line, ink, _font())
    return frames


def _lines(caption: str | bool, columns: int) -> list[str]:
    if isinstance(caption, bool):
        return ["success" if caption else "failure"]
    return textwrap.wrap(caption, columns, max_lines=MAX_LINES, placeholder=" ...")


@cache
def _font(bold: bool = False) -> ImageFont.FreeTypeFont:
    name = "DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), FONT_SIZE)


def _gif(frames: list[Image.Image]) -> bytes:
    """All frames share one palette, so that the file stores only what changes."""
    samples = [*frames[:: max(1, len(frames) // 4)], frames[-1]]
    palette = Image.fromarray(np.vstack(list(map(np.asarray, samples)))).quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations, file = [FIRST_MS, *[STEP_MS] * (len(rest) - 1), LAST_MS], io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()

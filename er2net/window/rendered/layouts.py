"""Where the solids stand. Lengths are about in metres, the floor is at 0, and the camera looks at the middle."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from er2net.render.canvas import Rng, log_uniform, pick
from er2net.window.rendered import surfaces
from er2net.window.rendered.solids import BALL, BOX, CYLINDER, UP, Solid
from er2net.window.rendered.surfaces import Pattern, Surface, paint

Triple = np.ndarray | tuple[float, float, float]


@dataclass
class Layout:
    rng: Rng
    #: The camera's distance from the middle, and its height.
    distance: float
    height: float
    outdoors: bool = False
    #: The floor, walls and ceiling. Lights shine through them.
    shell: list[Solid] = field(default_factory=list)
    things: list[Solid] = field(default_factory=list)
    surfaces: list[Surface] = field(default_factory=list)

    def made_of(self, patterns: dict[Pattern, float], vivid: float | np.ndarray, span: float, glow: float = 0) -> int:
        """A new surface. `vivid` is its colour, or the chance of a strong one."""
        colour = vivid if isinstance(vivid, np.ndarray) else paint(self.rng, vivid)
        self.surfaces.append(surfaces.surface(self.rng, patterns, colour, span, glow))
        return len(self.surfaces) - 1

    def enclose(self, centre: Triple, size: Triple, surface: int) -> None:
        self.shell.append(Solid(BOX, np.array(centre), np.array(size), np.eye(3), surface))

    def put(self, shape: int, centre: Triple, size: Triple, surface: int, turn: Triple = (0, 0, 0)) -> None:
        """`turn` is a rotation vector."""
        axes = cv2.Rodrigues(np.array(turn, float))[0]
        self.things.append(Solid(shape, np.array(centre), np.array(size), axes, surface))

    def row(self, shape: int, centre: Triple, size: Triple, surface: int, step: Triple, count: int) -> None:
        for place in np.arange(count) - (count - 1) / 2:
            self.put(shape, centre + place * np.array(step), size, surface)

    def spot(self, reach: float) -> np.ndarray:
        """A place on the floor, clear of the camera."""
        return np.array([self.rng.uniform(-reach, reach), 0, self.rng.uniform(-reach, min(reach, 0.3 * self.distance))])


def draw_layout(rng: Rng) -> Layout:
    return pick(rng, {_room: 4, _table_top: 2.5, _street: 3.5})(rng)


def _room(rng: Rng) -> Layout:
    room = Layout(rng, rng.uniform(2.5, 5), rng.uniform(0.9, 1.7))
    width, depth, height = room.distance * rng.uniform(0.75, 1.3), rng.uniform(1.2, 4), rng.uniform(2.5, 4)
    wall = _walls(room, width, depth, height)
    daylight = room.made_of(surfaces.THINGS, rng.uniform((0.6, 0.8, 0.8), 1), 2, log_uniform(rng, 0.7, 8))
    for _ in range(rng.integers(2, 9)):
        across, place = rng.choice([0, 2, 2]), rng.uniform((-width, 0.8, -depth), (width, 1.9, 1))
        place[across] = rng.choice([-width, width]) if across == 0 else -depth
        _on_wall(room, place, int(across), daylight)
    lamp, size = room.made_of(surfaces.WALLS, np.ones(3), 9, 12), rng.uniform((0.04, 0.02, 0.04), (0.5, 0.1, 0.15))
    for _ in range(rng.integers(0, 4)):
        room.row(int(rng.integers(3)), room.spot(width) + (height - 0.1) * UP, size, lamp, (0, 0, 1.3), 4)
    if rng.random() < 0.35:
        _pillars(room, room.spot(2), height, wall)
    for _ in range(rng.integers(2, 11)):
        pick(rng, {_table: 2, _figure: 3, _plant: 0.5})(room, room.spot(min(width, depth + 1)), rng.uniform(0.25, 0.6))
    return room


def _table_top(rng: Rng) -> Layout:
    table = Layout(rng, rng.uniform(2.5, 4.5), rng.uniform(0.5, 2.4))
    _walls(table, 12, rng.uniform(1.2, 6), 12)
    for _ in range(rng.integers(0, 4)):
        size = rng.uniform((0.3, 0.2, 0.05), (4, 1.6, 0.3))
        table.put(BOX, (rng.uniform(-3, 3), size[1], -1.3), size, table.made_of(surfaces.WALLS, 0.15, 3))
    for _ in range(round(log_uniform(rng, 1, 16))):
        pick(rng, {_figure: 10, _plant: 1})(table, table.spot(1.3), log_uniform(rng, 0.12, 0.5))
    return table


def _street(rng: Rng) -> Layout:
    street = Layout(rng, rng.uniform(6, 14), rng.uniform(1.2, 3), outdoors=True)
    street.enclose((0, -1, 0), (90, 1, 90), street.made_of(surfaces.FLOORS, 0.02, 3))
    for number in range(rng.integers(1, 7)):  # Lawns, paths and kerbs.
        ground = _foliage(street, 2.5) if rng.random() < 0.5 else street.made_of(surfaces.FLOORS, 0.05, 2)
        patch = log_uniform(rng, 0.4, 9), 0.02 * (1 + number), log_uniform(rng, 2, 14)
        street.put(BOX, street.spot(9), patch, ground, (0, rng.normal(0, 0.5), 0))
    for _ in range(rng.integers(1, 9)):
        size = rng.uniform((2, 1.5, 2), (9, 11, 5))
        place = rng.uniform(-22, 22), size[1], -size[2] - rng.uniform(1, 22)
        street.put(BOX, place, size, street.made_of(surfaces.HOUSES, 0.05, 7))
        if rng.random() < 0.4:
            ledge = size * (1.04, 0, 1.1) + rng.uniform(0.05, 0.4) * UP
            street.row(BOX, place, ledge, street.made_of(surfaces.WALLS, 0.05, 4), (0, 1.6, 0), int(size[1]))
    if rng.random() < 0.45:  # A roof, which makes deep shade.
        concrete, height, middle = street.made_of(surfaces.WALLS, 0.03, 4), rng.uniform(3.2, 6), street.spot(5)
        slats = int(rng.choice([1, 1, 25]))
        street.row(BOX, middle + height * UP, (7 / slats**1.2, 0.2, rng.uniform(3, 10)), concrete, (0.5, 0, 0), slats)
        _pillars(street, middle, height, concrete)
    for _ in range(rng.integers(0, 12)):
        thing, usual = pick(rng, {(_plant, 2.2): 2, (_plant, 0.6): 1, (_figure, 0.6): 2})
        thing(street, street.spot(12), usual * rng.uniform(0.6, 1.4))
    return street


def _walls(layout: Layout, width: float, depth: float, height: float) -> int:
    """Returns their surface."""
    wall = layout.made_of(surfaces.WALLS, 0.08, 2.5)
    layout.enclose((0, -1, 0), (20, 1, 20), layout.made_of(surfaces.FLOORS, 0.06, 1.5))
    for centre, size in (
        ((0, height + 1, 0), (20, 1, 20)),
        ((0, 0, -depth - 1), (20, 20, 1)),
        *(((side * (width + 1), 0, 0), (1, 20, 20)) for side in (-1, 1)),
    ):
        layout.enclose(centre, size, wall if layout.rng.random() < 0.6 else layout.made_of(surfaces.WALLS, 0.1, 2.5))
    return wall


def _on_wall(room: Layout, place: np.ndarray, across: int, daylight: int) -> None:
    """A window, picture, door or shelves, with bars or blinds before it. `across` is the wall's normal axis."""
    rng, along = room.rng, 2 - across
    size, is_window = rng.uniform(0.25, 1.2, 3), rng.random() < 0.4
    size[across] = 0.02
    room.put(BOX, place, size, daylight if is_window else room.made_of(surfaces.THINGS, 0.25, 1.5))
    bars, deep = room.made_of(surfaces.WALLS, 0.1, 1.5), 0.05 if is_window else log_uniform(rng, 0.03, 0.4)
    for axis in (1, along) if rng.random() < 0.75 else ():
        count = int(rng.integers(12, 30) if rng.random() < 0.2 else rng.integers(2, 6))
        bar, step = size.copy(), np.eye(3)[axis] * 2 * size[axis] / (count - 1)
        bar[across], bar[axis] = deep, min(rng.uniform(0.01, 0.06), 0.3 * step[axis])
        room.row(BOX, place, bar, bars, step, count)


def _pillars(layout: Layout, middle: np.ndarray, height: float, surface: int) -> None:
    rng, thick = layout.rng, height * log_uniform(layout.rng, 0.015, 0.1)
    step = np.eye(3)[rng.choice([0, 2])] * height * rng.uniform(0.4, 1.2)
    shape, count = int(rng.choice([BOX, CYLINDER])), int(rng.integers(1, 6))
    layout.row(shape, np.add(middle, (0, height / 2, -1)), (thick, height / 2, thick), surface, step, count)


def _table(layout: Layout, foot: np.ndarray, size: float) -> None:
    rng, wood = layout.rng, layout.made_of(surfaces.FLOORS, 0.2, 1)
    top, height = np.array([rng.uniform(0.7, 2), 0.06, rng.uniform(0.7, 1.3)]) * size, rng.uniform(0.4, 0.9)
    layout.put(int(rng.choice([BOX, CYLINDER])), foot + height * UP, top, wood)
    for side in (-0.65, 0.65):
        middle = np.add(foot, (0, height / 2, side * top[2]))
        layout.row(CYLINDER, middle, (0.02, height / 2, 0.02), wood, (1.3 * top[0], 0, 0), 2)
    for _ in range(rng.integers(0, 4)):
        _figure(layout, foot + top * rng.uniform(-0.7, 0.7, 3) + height * UP, rng.uniform(0.05, 0.14))


def _figure(layout: Layout, foot: np.ndarray, size: float) -> None:
    """A body with smaller parts, which may pass for a toy, a bottle, a chair or a car."""
    rng, skin = layout.rng, layout.made_of(surfaces.THINGS, 0.45, 2 * size)
    body, shape, heading = size * np.exp(rng.normal(0, 0.35, 3)), int(rng.integers(3)), (0, rng.uniform(0, 3.2), 0)
    layout.put(shape, middle := foot + body[1] * UP, body, skin, heading)
    for _ in range(rng.integers(0, 7)):
        skin = skin if rng.random() < 0.6 else layout.made_of(surfaces.THINGS, 0.45, size)
        part, turn = size * np.exp(rng.normal(-1, 0.65, 3)), heading + rng.normal(0, 0.8, 3) * (rng.random() < 0.5)
        place = middle + body * rng.uniform((-1, -0.6, -1), (1, 1.4, 1))
        layout.put(shape if rng.random() < 0.6 else int(rng.integers(3)), place, part, skin, turn)


def _foliage(layout: Layout, span: float) -> int:
    return layout.made_of(surfaces.LEAVES, layout.rng.uniform((0.04, 0.12, 0.01), (0.2, 0.26, 0.05)), span)


def _plant(layout: Layout, foot: np.ndarray, size: float) -> None:
    rng, leaves, height = layout.rng, _foliage(layout, 1.5 * size), size * layout.rng.uniform(0.7, 2.2)
    layout.put(CYLINDER, foot, (0.06 * size, height, 0.06 * size), layout.made_of(surfaces.FLOORS, 0, size))
    for _ in range(35):
        place = foot + height * UP + rng.normal(0, 0.4 * size, 3)
        layout.put(BALL, place, size * np.exp(rng.normal(-1.9, 0.5, 3)), leaves, rng.normal(0, 1, 3))

"""Drawing a run of frames: one is read back while the next is drawn."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ewa_cli.devices.canvas import Canvas, Taps, picture_layout
from ewa_cli.devices.gpu.buffers import Buffers
from ewa_cli.devices.gpu.layout import (
    CHUNK,
    MOST_WAVES,
    TILE,
    Box,
    Chunk,
    Counts,
    Filter,
    Group,
    Pair,
    Pixel,
    Raster,
    Splat,
    Tile,
)
from ewa_cli.devices.gpu.program import Program

if TYPE_CHECKING:
    from ewa_cli.devices.gpu.card import Card

_MOST_ROOM = 1 << 30  # The kernels index with 32 bits.
_HEADROOM = 1.5
_FARTHEST = 1e37  # Not far past this, a card rounds 1/z to zero, and all would land on the axis.


class Room(NamedTuple):
    """How many of each one wave can hold."""

    groups: int
    splats: int
    pairs: int


@dataclass(frozen=True, eq=False)
class Order:
    """One frame to draw.

    Attributes:
        frame: the program's constant. Its `raster` is filled in for each attempt.
        depths: where each wave after the first begins. They change the time, not the picture.
        room: a guess at what the frame needs.
        arrays: to send with the frame, by the names of its fields that are to point at them.
    """

    program: Program
    frame: Any
    canvas: Canvas
    depths: np.ndarray
    room: Room
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


class Flight:
    """A frame on its way, with the host and card memory that is its alone."""

    def __init__(self, card: Card, order: Order, buffers: Buffers) -> None:
        self.order, self.buffers, self._card = order, buffers, card
        self.picture = card.pinned(*picture_layout(order.canvas.finish))
        self._counts = card.pinned((MOST_WAVES * ctypes.sizeof(Counts),), np.uint8)
        self._sent: list[np.ndarray] = []

    def send(self, name: str, array: np.ndarray) -> int:
        """The address of a copy on the card."""
        address = self.buffers.reserve(name, array.nbytes)
        self._card.upload(address, self._staged(array))
        return address

    def start(self, raster: Raster) -> None:
        program, frame = self.order.program, self.order.frame
        frame.raster = raster
        for name, array in self.order.arrays.items():
            setattr(frame, name, self.send(name, array))
        self._card.upload(program.frame_address, self._staged(np.frombuffer(frame, np.uint8)))
        program.draw_frame(len(self.order.depths) + 1)
        copies = (self._counts, raster.counts), (self.picture, raster.picture)
        self._download = self._card.download(copies)

    def counts(self) -> list[Counts]:
        """Wait for the frame, and return what each wave asked for."""
        self._card.wait(self._download)
        return list((Counts * MOST_WAVES).from_buffer_copy(self._counts.data))

    def shortfall(self) -> Room | None:
        """Wait for the frame. If a buffer overflowed, return the most that a wave asked for."""
        waves = self.counts()
        asked = Room(
            groups=max(max(wave.groups, wave.cubes) for wave in waves),
            splats=max(wave.small_splats + wave.large_splats for wave in waves),
            pairs=max(wave.pairs for wave in waves),
        )
        raster = self.order.frame.raster
        given = raster.group_room, raster.splat_room, raster.pair_room
        return asked if np.greater(asked, given).any() else None

    def _staged(self, array: np.ndarray) -> np.ndarray:
        """A pinned copy that lasts as long as the flight."""
        self._sent.append(self._card.pinned(array.shape, array.dtype.type))
        self._sent[-1][...] = array
        return self._sent[-1]


class Frames:
    """The buffers that a run of frames shares, since they are drawn one after another."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._shared = Buffers(card)
        self._room = Room(0, 0, 0)
        self.latest_counts: list[Counts] = []  # Of the frame last yielded, for profiling.

    def draw(self, orders: Iterable[Order]) -> Iterator[np.ndarray]:
        flights: deque[Flight] = deque()
        own = cycle([Buffers(self._card), Buffers(self._card)])
        try:
            for order in orders:
                flights.append(Flight(self._card, order, next(own)))
                self._start(flights[-1], order.room)
                if len(flights) == 2:
                    yield self._land(flights)
            while flights:
                yield self._land(flights)
        finally:
            self._card.finish()  # No memory may be dropped while the card is using it.

    def _land(self, flights: deque[Flight]) -> np.ndarray:
        while asked := flights[0].shortfall():
            if max(asked) > _MOST_ROOM:
                raise MemoryError
            self._start(flights[0], Room(*(int(count * _HEADROOM) for count in asked)))
        self.latest_counts = flights[0].counts()
        return flights.popleft().picture

    def _start(self, flight: Flight, room: Room) -> None:
        self._room = Room(
            *(min(max(both), _MOST_ROOM) for both in zip(room, self._room, strict=True))
        )
        flight.start(self._raster(flight))

    def _raster(self, flight: Flight) -> Raster:
        order, room, shared = flight.order, self._room, self._shared.reserve
        lens = order.canvas.lens
        columns, rows = -(-lens.width // TILE), -(-lens.height // TILE)
        tiles = columns * rows
        raster = Raster(
            width=lens.width,
            height=lens.height,
            tile_columns=columns,
            tile_rows=rows,
            group_room=room.groups,
            splat_room=room.splats,
            pair_room=room.pairs,
            depths=(-np.inf, *np.minimum(order.depths, _FARTHEST), _FARTHEST),
            cubes=shared("cubes", room.groups, Group),
            groups=shared("groups", room.groups, Group),
            splats=shared("splats", room.splats, Splat),
            boxes=shared("boxes", room.splats, Box),
            pairs=shared("pairs", room.pairs, Pair),
            spare_pairs=shared("spare pairs", room.pairs, Pair),
            tiles=shared("tiles", tiles, Tile),
            chunks=shared("chunks", tiles + room.pairs // CHUNK, Chunk),
            canvas=shared("canvas", tiles * TILE * TILE, Pixel),
            counts=flight.buffers.reserve("counts", MOST_WAVES, Counts),
            picture=flight.buffers.reserve("picture", flight.picture.nbytes),
            finish=order.canvas.finish,
        )
        if order.canvas.taps:
            raster.columns = _filter(flight, "column", order.canvas.taps[0])
            raster.rows = _filter(flight, "row", order.canvas.taps[1])
        return raster


def _filter(flight: Flight, name: str, taps: Taps) -> Filter:
    return Filter(
        first=flight.send(f"first {name}s", taps.first),
        weights=flight.send(f"{name} weights", taps.weights),
        taps=taps.weights.shape[1],
    )

"""Chains and their exact liberty counts, kept up to date stone by stone."""

from board.jit import kernel, widen
from board.position import BLACK, EDGE, EMPTY, NO_POINT, WHITE, ZOBRIST, Position, neighbours, opponent


@kernel
def adjacent_chains(position: Position, point: int) -> tuple[int, int, int, int]:
    """The heads of the chains next to `point`, each once, padded with NO_POINT."""
    up, left, right, down = neighbours(point, position.side)
    a, b = widen(position.head[up]), widen(position.head[left])
    c, d = widen(position.head[right]), widen(position.head[down])
    return a, b * (b != a), c * ((c != a) & (c != b)), d * ((d != a) & (d != b) & (d != c))


@kernel
def _merge(position: Position, first: int, second: int) -> None:
    """Join two chains, walking only the smaller."""
    if position.chain_size[first] < position.chain_size[second]:
        first, second = second, first
    stone = second
    while True:
        for near in neighbours(stone, position.side):
            if position.stones[near] == EMPTY:
                shared = False
                for beyond in neighbours(near, position.side):
                    shared |= position.head[beyond] == first
                position.liberties[first] += not shared
        position.head[stone] = first
        stone = widen(position.next_stone[stone])
        if stone == second:
            break
    position.chain_size[first] += position.chain_size[second]
    ring = position.next_stone
    ring[first], ring[second] = ring[second], ring[first]


@kernel
def add_stone(position: Position, point: int, colour: int) -> None:
    """Put a stone on an empty point. Nothing is captured."""
    for head in adjacent_chains(position, point):
        position.liberties[head] -= head != NO_POINT
    position.stones[point] = colour
    position.held[point] |= colour
    position.key ^= ZOBRIST[colour, point]
    position.stone_count += 1
    position.head[point] = position.next_stone[point] = point
    position.chain_size[point] = 1
    position.liberties[point] = 0
    for near in neighbours(point, position.side):
        position.liberties[point] += position.stones[near] == EMPTY
    for near in neighbours(point, position.side):
        if position.stones[near] == colour and position.head[near] != position.head[point]:
            _merge(position, widen(position.head[near]), widen(position.head[point]))


@kernel
def chain_key(position: Position, head: int) -> int:
    """The Zobrist hash of one chain."""
    key, stone = 0, head
    for _ in range(position.chain_size[head]):
        key ^= ZOBRIST[position.stones[head], stone]
        stone = widen(position.next_stone[stone])
    return key


@kernel
def remove_chain(position: Position, head: int) -> int:
    """Take a chain off the board and return its size. Its ring stays readable."""
    count = widen(position.chain_size[head])
    position.key ^= chain_key(position, head)
    position.stone_count -= count
    stone = head
    for _ in range(count):
        position.stones[stone] = EMPTY
        position.head[stone] = NO_POINT
        for other in adjacent_chains(position, stone):
            position.liberties[other] += other != NO_POINT
        stone = widen(position.next_stone[stone])
    return count


@kernel
def remove_stone(position: Position, point: int) -> None:
    """Take one stone away, if there is one, splitting its chain where need be."""
    colour = widen(position.stones[point])
    if colour != BLACK and colour != WHITE:
        return
    remove_chain(position, widen(position.head[point]))
    stone = widen(position.next_stone[point])
    while stone != point:
        following = widen(position.next_stone[stone])
        add_stone(position, stone, colour)
        stone = following


@kernel
def liberty_besides(position: Position, head: int, point: int) -> int:
    stone = head
    for _ in range(position.chain_size[head]):
        for near in neighbours(stone, position.side):
            if position.stones[near] == EMPTY and near != point:
                return near
        stone = widen(position.next_stone[stone])
    return NO_POINT


@kernel
def is_eye(position: Position, point: int, colour: int) -> bool:
    """Whether `colour` surrounds the point, and holds enough corners that it never needs filling."""
    size, at_edge, lost_corners = position.side, False, 0
    for near in neighbours(point, size):
        if position.stones[near] == EDGE:
            at_edge = True
        elif position.stones[near] != colour or position.liberties[position.head[near]] == 1:
            return False
    for corner in (point - size - 2, point - size, point + size, point + size + 2):
        lost_corners += position.stones[corner] == opponent(colour)
    return lost_corners + at_edge < 2

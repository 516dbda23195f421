"""Slow, obvious Go that shares no code with `board`. A point is (row, column); colours are 1 and 2."""


class NaiveGo:
    def __init__(self, size, ko="positional", suicide=False):
        self.size, self.ko, self.suicide = size, ko, suicide
        self.stones, self.to_play, self.captures = {}, 1, {1: 0, 2: 0}
        self.history = []  # (stones, player to move) before each move
        self.points = [(row, column) for row in range(size) for column in range(size)]

    def beside(self, point):
        row, column = point
        near = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
        return [each for each in near if min(each) >= 0 and max(each) < self.size]

    def region(self, stones, point):
        """The connected points that hold what `point` holds, and the points around them."""
        inside, border, todo = {point}, set(), [point]
        while todo:
            for near in self.beside(todo.pop()):
                if stones.get(near) != stones.get(point):
                    border.add(near)
                elif near not in inside:
                    inside.add(near)
                    todo.append(near)
        return inside, border

    def liberties(self, stones, point):
        return {near for near in self.region(stones, point)[1] if near not in stones}

    def after(self, point):
        stones = {**self.stones, point: self.to_play}
        for start in [*(near for near in self.beside(point) if stones.get(near) == 3 - self.to_play), point]:
            if start in stones and not self.liberties(stones, start):
                for stone in self.region(stones, start)[0]:
                    del stones[stone]
        return stones

    def is_legal(self, point):
        if point in self.stones:
            return False
        stones = self.after(point)
        if point not in stones and not self.suicide:
            return False
        if self.ko == "simple":
            return not (point in stones and self.history and self.history[-1][0] == stones)
        if self.ko == "positional":
            return stones != self.stones and all(stones != earlier for earlier, _ in self.history)
        return (stones, 3 - self.to_play) not in self.history

    def play(self, point):
        self.history.append((self.stones, self.to_play))
        if point is not None:
            before, self.stones = {**self.stones, point: self.to_play}, self.after(point)
            for stone in before.keys() - self.stones.keys():
                self.captures[3 - before[stone]] += 1
        self.to_play = 3 - self.to_play

    def owner(self, point):
        colours = (
            {self.stones[point]}
            if point in self.stones
            else set(map(self.stones.get, self.region(self.stones, point)[1]))
        )
        return 1 if colours == {1} else -1 if colours == {2} else 0

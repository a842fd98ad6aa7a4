"""Orders a round's parts so that a person changes few settings between them."""

from collections.abc import Collection
from itertools import pairwise, permutations

from dialin.models import Recipe

_TRY_EVERY_ORDER = 6  # parts


def with_few_changeovers(recipes: list[Recipe], by_hand: Collection[str], last: Recipe | None) -> list[Recipe]:
    """Where orders tie, the given one stands."""
    if not by_hand:
        return recipes
    count = len(recipes)
    # The extra row is for how the machine stands now.
    changes = [[sum(a.get(name) != b[name] for name in by_hand) for b in recipes] for a in (*recipes, last or {})]

    def nearest_first(first: int) -> tuple[int, ...]:
        order, left = [first], [index for index in range(count) if index != first]
        while left:
            order.append(min(left, key=changes[order[-1]].__getitem__))
            left.remove(order[-1])
        return tuple(order)

    orders = permutations(range(count)) if count <= _TRY_EVERY_ORDER else map(nearest_first, range(count))
    best = min(orders, key=lambda order: sum(changes[a][b] for a, b in pairwise((count, *order))))
    return [recipes[index] for index in best]

"""Tasks as sets of desirable goals."""

from collections.abc import Iterable, Sequence

from ltlkit.envs.checks import whole_number


def goal_numbers(goals: Iterable[int], count: int) -> tuple[int, ...]:
    """The distinct goals in order, checked to be indices below `count`."""
    if isinstance(goals, str) or not isinstance(goals, Iterable):
        raise ValueError(f"goals must be a list of the desirable goals, not {goals!r}.")
    numbers = [whole_number("A goal", goal, range(count)) for goal in goals]
    if len(numbers) == count and set(numbers) <= {0, 1}:
        raise ValueError("goals looks like a bit vector. Give the desirable goals' indices: numpy.flatnonzero(bits).")
    return tuple(sorted(set(numbers)))


def bit_tasks(codes: Sequence[int]) -> dict[str, tuple[int, ...]]:
    """For each bit, the goals whose code has it set. Such tasks tell any two goals apart."""
    return {
        f"bit{bit}": tuple(goal for goal, code in enumerate(codes) if code >> bit & 1)
        for bit in range(max(codes).bit_length())
    }

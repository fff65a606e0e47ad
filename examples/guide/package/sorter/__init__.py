"""A package for the guide to make slower."""


def smallest(numbers: list[int]) -> int:
    return min(numbers)

"""Fuzzy matching for "did you mean" suggestions."""

from collections.abc import Iterable


def find_closest_match(name: str, known_names: Iterable[str], limit: int = 2) -> str | None:
    """Return the known name with the smallest case-insensitive edit distance to `name`, up to `limit`."""
    lower_name = name.lower()
    characters = set(lower_name)

    def is_candidate(known_name: str) -> bool:
        """One edit changes the length by at most one, and replaces at most one character."""
        if abs(len(known_name) - len(lower_name)) > limit:
            return False
        return len(characters.symmetric_difference(known_name)) <= 2 * limit

    names = sorted(known_name for known_name in known_names if is_candidate(known_name.lower()))
    if not names:
        return None
    if names == [name]:
        return names[0]
    # Imported here because rapidfuzz is slow to load, and only diagnostics need it.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    match = process.extractOne(name, names, scorer=OSA.distance, processor=str.lower, score_cutoff=limit)
    return match[0] if match else None

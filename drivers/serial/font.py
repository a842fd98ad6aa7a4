"""A single-stroke font for marking a part's code. Text becomes coordinates, so none of it reaches the wire."""

Stroke = list[tuple[float, float]]

# Each pair of digits is a point on a grid 4 wide and 6 high; a space lifts the pen.
_GLYPHS = {
    "A": "0004264440 0343",
    "B": "00063645443303 3342413000",
    "C": "4536160501103041",
    "D": "00062644422000",
    "E": "46060040 0333",
    "F": "460600 0333",
    "G": "45361605011030414323",
    "H": "0006 4046 0343",
    "I": "1636 2620 1030",
    "J": "4641301001",
    "K": "0006 460340",
    "L": "060040",
    "M": "0006234640",
    "N": "00064046",
    "O": "100105163645413010",
    "P": "00063645443303",
    "Q": "100105163645413010 2240",
    "R": "00063645443303 2340",
    "S": "453616050413334241301001",
    "T": "0646 2620",
    "U": "060110304146",
    "V": "062046",
    "W": "0610233046",
    "X": "0046 0640",
    "Y": "062346 2320",
    "Z": "06460040",
    "0": "100105163645413010 0145",
    "1": "152620 1030",
    "2": "05163645440040",
    "3": "05163645443323 334241301001",
    "4": "30360242",
    "5": "460604344341301001",
    "6": "36160501103041423303",
    "7": "064610",
    "8": "13040516364544331302011030414233",
    "9": "10304145361605041343",
    "-": "1333",
}
_WIDTH, _HEIGHT, _ADVANCE = 4, 6, 6


def strokes(text: str, width: float, height: float) -> list[Stroke]:
    """The pen's strokes for `text`, as large as fits in a box with its lower left corner at 0, 0."""
    letters = text.upper()
    if not letters or not set(letters) <= _GLYPHS.keys():
        raise ValueError(f"the code {text!r} cannot be marked: use letters A to Z, digits and hyphens")
    scale = min(height / _HEIGHT, width / ((len(letters) - 1) * _ADVANCE + _WIDTH))
    return [
        [((place * _ADVANCE + int(x)) * scale, int(y) * scale) for x, y in zip(points[::2], points[1::2], strict=True)]
        for place, letter in enumerate(letters)
        for points in _GLYPHS[letter].split()
    ]

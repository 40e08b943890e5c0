"""Ways in which files get damaged, for property tests."""

import re

from hypothesis import strategies as st

_NUMBER = re.compile(rb"(?<![\w.])-?\d[\d.e+-]*")
_ODD_NUMBERS = [b"0", b"-1", b"1", b"3", b"0.5", b"99999999", b"1e300", b"9" * 30, b"NaN"]
_ODD_VALUES = [b"null", b"[]", b"{}", b'"x"']


@st.composite
def damaged(draw, data):
    """`data` cut short, overwritten in places, or with one of its written numbers changed."""
    numbers = list(_NUMBER.finditer(data))
    kind = draw(st.sampled_from(["cut", "bytes", *(["number"] if numbers else [])]))
    if kind == "cut":
        return data[: draw(st.integers(0, len(data) - 1))]
    if kind == "number":
        start, end = draw(st.sampled_from(numbers)).span()
        return data[:start] + draw(st.sampled_from(_ODD_NUMBERS + _ODD_VALUES)) + data[end:]
    result = bytearray(data)
    places = st.integers(0, min(40, len(data) - 1)) | st.integers(0, len(data) - 1)
    patches = st.binary(min_size=1, max_size=4) | st.just(b"\xff\xff\xff\x7f")
    for place, patch in draw(st.lists(st.tuples(places, patches), min_size=1, max_size=3)):
        result[place : place + len(patch)] = patch
    return bytes(result)

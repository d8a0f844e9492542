"""Times of day as people write them: 13:15, 1:15 PM, 13h15, 24:00."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxwolf.io.cells import Cells
from jaxwolf.io.numbers import matches

_HALF = r"(?i:[ap]\.? ?m\.?)"
CLOCK = (
    rf"^(?:(?:上午|下午) ?)?\d\d?(?:[:h][0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?{_HALF})?| ?{_HALF})$"
)
# Beside a date it can be nothing else, so more spellings count, and a zone.
_PARTS = (
    r"^(?P<early_half>上午|下午)? ?(?P<hours>\d\d?)"
    r"(?:[:.h 时点](?P<minutes>[0-5]?\d)?(?:[:. 分](?P<seconds>[0-5]?\d(?:[.,]\d+)?)?秒?)?)?"
    rf" ?(?P<half>{_HALF})?"
    r" ?(?:Z|GMT|UTC)? ?(?:(?P<sign>[-+])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?$"
)
MOST_ZONE = 14
_COMPACT = r"^(\d\d?)(\d\d)(\d\d)?($|[-+Z ])"


def read_clock(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Hours since midnight, and the zone's hours ahead of UTC. NaN where a cell has none."""
    distinct = pc.unique(cells)
    spelled = pc.replace_substring_regex(distinct, _COMPACT, r"\1:\2:\3\4")
    parts = pc.extract_regex(spelled, _PARTS)

    def text(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> np.ndarray:
        digits = pc.replace_substring(text(name), ",", ".")
        present = pc.if_else(pc.equal(digits, ""), None, digits)
        return present.cast(pa.float64()).to_numpy(zero_copy_only=False)

    hours = number("hours")
    seconds = number("seconds")
    is_morning = matches(text("half"), "^[aA]") | matches(text("early_half"), "上")
    is_afternoon = matches(text("half"), "^[pP]") | matches(text("early_half"), "下")
    hours = hours - 12 * (is_morning & (hours == 12)) + 12 * (is_afternoon & (hours < 12))
    # Beside 1:00:10, 59:30 is minutes and seconds.
    hours[(hours > 24) & np.isnan(seconds) & np.isfinite(seconds).any()] = np.nan
    hours += np.nan_to_num(number("minutes")) / 60 + np.nan_to_num(seconds) / 3600
    zone = number("zone_hours") + np.nan_to_num(number("zone_minutes")) / 60
    zone[matches(text("sign"), "-")] *= -1
    # In 00:15-00:30 and 00-15, the part after the hyphen is no zone.
    follows = (-zone - hours) % 24 <= 2
    are_spans = len(np.unique(zone[np.isfinite(zone)])) > 2 and follows.mean() > 0.9
    is_no_zone = are_spans | (np.abs(zone) > MOST_ZONE) | np.isnan(number("minutes"))
    hours[np.isfinite(zone) & is_no_zone] = np.nan
    places = pc.index_in(cells, distinct).to_numpy()
    return hours[places], zone[places]

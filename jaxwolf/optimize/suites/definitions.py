"""The functions of CEC 2017 (Awad et al. 2016) and CEC 2022 (Kumar et al. 2021), by number."""

from typing import NamedTuple

from jaxwolf.optimize.suites import basics as b
from jaxwolf.optimize.suites.forms import Basic, Composition, Form, Hybrid, Part, Simple


class Suite(NamedTuple):
    forms: dict[int, Form]
    biases: dict[int, float]
    sizes: tuple[int, ...]  # the official numbers of dimensions


def _composition(*parts: tuple[Basic | Simple | Hybrid, float, float, float]) -> Composition:
    """From rows of (function, sigma, lambda, bias)."""
    return Composition(
        tuple(
            Part(form if isinstance(form, Simple | Hybrid) else Simple(form), *numbers)
            for form, *numbers in parts
        )
    )


_HYBRIDS_2017 = {
    11: Hybrid((0.2, 0.4, 0.4), (b.zakharov, b.rosenbrock, b.rastrigin)),
    12: Hybrid((0.3, 0.3, 0.4), (b.elliptic, b.schwefel, b.bent_cigar)),
    13: Hybrid((0.3, 0.3, 0.4), (b.bent_cigar, b.rosenbrock, b.lunacek)),
    14: Hybrid((0.2, 0.2, 0.2, 0.4), (b.elliptic, b.ackley, b.schaffer_f7, b.rastrigin)),
    15: Hybrid((0.2, 0.2, 0.3, 0.3), (b.bent_cigar, b.hgbat, b.rastrigin, b.rosenbrock)),
    16: Hybrid((0.2, 0.2, 0.3, 0.3), (b.expanded_schaffer_f6, b.hgbat, b.rosenbrock, b.schwefel)),
    17: Hybrid(
        (0.1, 0.2, 0.2, 0.2, 0.3),
        (b.katsuura, b.ackley, b.griewank_rosenbrock, b.schwefel, b.rastrigin),
    ),
    18: Hybrid((0.2,) * 5, (b.elliptic, b.ackley, b.rastrigin, b.hgbat, b.discus)),
    19: Hybrid(
        (0.2,) * 5,
        (b.bent_cigar, b.rastrigin, b.griewank_rosenbrock, b.weierstrass, b.expanded_schaffer_f6),
    ),
    20: Hybrid(
        (0.1, 0.1, 0.2, 0.2, 0.2, 0.2),
        (b.hgbat, b.katsuura, b.ackley, b.rastrigin, b.schwefel, b.schaffer_f7),
    ),
}
_FORMS_2017: dict[int, Form] = {
    1: Simple(b.bent_cigar),
    2: Simple(b.different_powers),
    3: Simple(b.zakharov),
    4: Simple(b.rosenbrock),
    5: Simple(b.rastrigin),
    6: Simple(b.schaffer_f7, is_rotated=False),
    7: Simple(b.lunacek),
    8: Simple(b.rastrigin),
    9: Simple(b.levy_2017),
    10: Simple(b.schwefel),
    **_HYBRIDS_2017,
    21: _composition(
        (b.rosenbrock, 10, 1, 0),
        (b.elliptic, 20, 1e-6, 100),
        (b.rastrigin, 30, 1, 200),
    ),
    22: _composition(
        (b.rastrigin, 10, 1, 0),
        (b.griewank, 20, 10, 100),
        (b.schwefel, 30, 1, 200),
    ),
    23: _composition(
        (b.rosenbrock, 10, 1, 0),
        (b.ackley, 20, 10, 100),
        (b.schwefel, 30, 1, 200),
        (b.rastrigin, 40, 1, 300),
    ),
    24: _composition(
        (b.ackley, 10, 10, 0),
        (b.elliptic, 20, 1e-6, 100),
        (b.griewank, 30, 10, 200),
        (b.rastrigin, 40, 1, 300),
    ),
    25: _composition(
        (b.rastrigin, 10, 10, 0),
        (b.happy_cat, 20, 1, 100),
        (b.ackley, 30, 10, 200),
        (b.discus, 40, 1e-6, 300),
        (b.rosenbrock, 50, 1, 400),
    ),
    26: _composition(
        (b.expanded_schaffer_f6, 10, 5e-4, 0),
        (b.schwefel, 20, 1, 100),
        (b.griewank, 20, 10, 200),
        (b.rosenbrock, 30, 1, 300),
        (b.rastrigin, 40, 10, 400),
    ),
    27: _composition(
        (b.hgbat, 10, 10, 0),
        (b.rastrigin, 20, 10, 100),
        (b.schwefel, 30, 2.5, 200),
        (b.bent_cigar, 40, 1e-26, 300),
        (b.elliptic, 50, 1e-6, 400),
        (b.expanded_schaffer_f6, 60, 5e-4, 500),
    ),
    28: _composition(
        (b.ackley, 10, 10, 0),
        (b.griewank, 20, 10, 100),
        (b.discus, 30, 1e-6, 200),
        (b.rosenbrock, 40, 1, 300),
        (b.happy_cat, 50, 1, 400),
        (b.expanded_schaffer_f6, 60, 5e-4, 500),
    ),
    29: _composition(
        (_HYBRIDS_2017[15], 10, 1, 0),
        (_HYBRIDS_2017[16], 30, 1, 100),
        (_HYBRIDS_2017[17], 50, 1, 200),
    ),
    30: _composition(
        (_HYBRIDS_2017[15], 10, 1, 0),
        (_HYBRIDS_2017[18], 30, 1, 100),
        (_HYBRIDS_2017[19], 50, 1, 200),
    ),
}
_FORMS_2022: dict[int, Form] = {
    1: Simple(b.zakharov),
    2: Simple(b.rosenbrock),
    3: Simple(b.schaffer_f7, is_rotated=False),
    4: Simple(b.rastrigin),
    5: Simple(b.levy),
    6: Hybrid((0.4, 0.4, 0.2), (b.bent_cigar, b.hgbat, b.rastrigin)),
    7: Hybrid(
        (0.1, 0.2, 0.2, 0.2, 0.1, 0.2),
        (b.hgbat, b.katsuura, b.ackley, b.rastrigin, b.schwefel, b.schaffer_f7),
    ),
    8: Hybrid(
        (0.3, 0.2, 0.2, 0.1, 0.2),
        (b.katsuura, b.happy_cat, b.griewank_rosenbrock, b.schwefel, b.ackley),
    ),
    9: _composition(
        (b.rosenbrock, 10, 1, 0),
        (b.elliptic, 20, 1e-6, 200),
        (b.bent_cigar, 30, 1e-26, 300),
        (b.discus, 40, 1e-6, 100),
        (Simple(b.elliptic, is_rotated=False), 50, 1e-6, 400),
    ),
    10: _composition(
        (Simple(b.schwefel, is_rotated=False), 20, 1, 0),
        (b.rastrigin, 10, 1, 200),
        (b.hgbat, 10, 1, 100),
    ),
    11: _composition(
        (b.expanded_schaffer_f6, 20, 5e-4, 0),
        (b.schwefel, 20, 1, 200),
        (b.griewank, 30, 10, 300),
        (b.rosenbrock, 30, 1, 400),
        (b.rastrigin, 20, 10, 200),
    ),
    12: _composition(
        (b.hgbat, 10, 10, 0),
        (b.rastrigin, 20, 10, 300),
        (b.schwefel, 30, 2.5, 500),
        (b.bent_cigar, 40, 1e-26, 100),
        (b.elliptic, 50, 1e-6, 400),
        (b.expanded_schaffer_f6, 60, 5e-4, 200),
    ),
}
_BIASES_2022 = (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)

SUITES = {
    2017: Suite(_FORMS_2017, {number: 100 * number for number in _FORMS_2017}, (10, 30, 50, 100)),
    2022: Suite(_FORMS_2022, dict(zip(_FORMS_2022, _BIASES_2022, strict=True)), (10, 20)),
}

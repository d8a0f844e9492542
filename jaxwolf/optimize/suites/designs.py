"""Four constrained design problems, in their usual forms.

Each constraint is divided by its limit, so that all violations have one scale. That leaves the
feasible region as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from jaxwolf.optimize.space import Integer
from jaxwolf.options import lookup

PLATE = 0.0625  # inches


@dataclass(frozen=True, eq=False)
class Design:
    """A cost, its constraints and its box. Call it for the cost."""

    cost: Callable[[Array], Array]
    constraints: Callable[[Array], Array]
    bounds: list[tuple[float, float] | Integer]
    f_best: float  # the best known

    def __call__(self, x: Array) -> Array:
        return self.cost(x)

    @property
    def name(self) -> str:
        return self.cost.__name__


def pressure_vessel(x: Array) -> Array:
    """Sandgren 1990. The first two coordinates count plates of 1/16 inch."""
    shell, head = PLATE * x[:2]
    radius, length = x[2:]
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + 3.1661 * shell**2 * length + 19.84 * shell**2 * radius


def _vessel_limits(x: Array) -> Array:
    shell, head = PLATE * x[:2]
    radius, length = x[2:]
    volume = jnp.pi * radius**2 * (length + 4 / 3 * radius)
    ratios = [0.0193 * radius / shell, 0.00954 * radius / head, 1_296_000 / volume, length / 240]
    return jnp.stack(ratios) - 1


def welded_beam(x: Array) -> Array:
    """In the form of Coello 2000."""
    weld, length, height, thickness = x
    return 1.10471 * weld**2 * length + 0.04811 * height * thickness * (14 + length)


def _beam_limits(x: Array) -> Array:
    weld, length, height, thickness = x
    load, span, young, rigidity = 6000, 14, 30e6, 12e6
    arm = (weld + height) / 2
    radius = jnp.sqrt(length**2 / 4 + arm**2)
    polar_moment = 2 * 2**0.5 * weld * length * (length**2 / 12 + arm**2)
    direct = load / (2**0.5 * weld * length)
    torsion = load * (span + length / 2) * radius / polar_moment
    shear = jnp.sqrt(direct**2 + direct * torsion * length / radius + torsion**2)
    bending = 6 * load * span / (thickness * height**2)
    deflection = 4 * load * span**3 / (young * height**3 * thickness)
    buckling = 4.013 * young * height * thickness**3 / (6 * span**2)
    buckling *= 1 - height / (2 * span) * (young / (4 * rigidity)) ** 0.5
    budget = 0.10471 * weld**2 + 0.04811 * height * thickness * (14 + length)
    stresses = [shear / 13_600, bending / 30_000, deflection / 0.25, load / buckling]
    return jnp.stack([*stresses, weld / thickness, budget / 5, 0.125 / weld]) - 1


def spring(x: Array) -> Array:
    """The tension and compression spring of Arora 1989."""
    wire, diameter, coils = x
    return (coils + 2) * diameter * wire**2


def _spring_limits(x: Array) -> Array:
    wire, diameter, coils = x
    deflection = diameter**3 * coils / (71_785 * wire**4)
    shear = (4 * diameter**2 - wire * diameter) / (12_566 * (diameter * wire**3 - wire**4))
    shear += 1 / (5108 * wire**2)
    surge = 140.45 * wire / (diameter**2 * coils)
    return jnp.stack([1 - deflection, shear - 1, 1 - surge, (wire + diameter) / 1.5 - 1])


def speed_reducer(x: Array) -> Array:
    """Golinski 1973."""
    face, module, teeth, length_1, length_2, shaft_1, shaft_2 = x
    gears = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    bores = 1.508 * face * (shaft_1**2 + shaft_2**2)
    bearings = 7.4777 * (shaft_1**3 + shaft_2**3)
    shafts = 0.7854 * (length_1 * shaft_1**2 + length_2 * shaft_2**2)
    return gears - bores + bearings + shafts


def _reducer_limits(x: Array) -> Array:
    face, module, teeth, length_1, length_2, shaft_1, shaft_2 = x
    pitch = module * teeth
    ratios = [
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * length_1**3 / (pitch * shaft_1**4),
        1.93 * length_2**3 / (pitch * shaft_2**4),
        jnp.sqrt((745 * length_1 / pitch) ** 2 + 16.9e6) / (110 * shaft_1**3),
        jnp.sqrt((745 * length_2 / pitch) ** 2 + 157.5e6) / (85 * shaft_2**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * shaft_1 + 1.9) / length_1,
        (1.1 * shaft_2 + 1.9) / length_2,
    ]
    return jnp.stack(ratios) - 1


DESIGNS = {
    each.name: each
    for each in [
        Design(
            pressure_vessel,
            _vessel_limits,
            [Integer(1, 99), Integer(1, 99), (10, 200), (10, 200)],
            6059.714335048436,
        ),
        Design(welded_beam, _beam_limits, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], 1.724852309),
        Design(spring, _spring_limits, [(0.05, 2), (0.25, 1.3), (2, 15)], 0.012665232788),
        Design(
            speed_reducer,
            _reducer_limits,
            [(2.6, 3.6), (0.7, 0.8), Integer(17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5)],
            2994.471066147,
        ),
    ]
}


def design(name: str) -> Design:
    """An engineering design problem, for `study` or `minimize`.

    Parameters
    ----------
    name : {"pressure_vessel", "welded_beam", "spring", "speed_reducer"}

    Returns
    -------
    Design
        A JAX function of one point, with `bounds`, `constraints` and the best known `f_best`.

    Examples
    --------
    >>> from jaxwolf import minimize
    >>> beam = design("welded_beam")
    >>> result = minimize(beam, beam.bounds, constraints=beam.constraints, key=0)
    >>> round(float(result.fun), 2)
    1.72
    """
    return lookup("design", name, DESIGNS)

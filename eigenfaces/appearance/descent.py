"""Finding a minimum from a good start, in a fixed number of steps."""

from collections.abc import Callable

import numpy as np

from eigenfaces.support.arrays import Vector

# The report's script takes the same steps.
STEPS = 16
FIRST_STEP_LENGTH = 0.5


def minimised(cost_and_gradient: Callable[[Vector], tuple[float, Vector]], start: Vector) -> Vector:
    """The best point that BFGS finds. A step that does not help is halved, but still updates H.

    It keeps an estimate H of the inverse curvature, and steps by -H · gradient.
    """
    point, (cost, gradient) = start, cost_and_gradient(start)
    inverse_curvature, share = FIRST_STEP_LENGTH * np.eye(len(start)), 1.0
    for _ in range(STEPS):
        step = -share * inverse_curvature @ gradient
        new_cost, new_gradient = cost_and_gradient(point + step)
        change = new_gradient - gradient
        curvature = step @ change
        if curvature > 0:
            predicted = inverse_curvature @ change
            correction = (1 + change @ predicted / curvature) / 2 * step - predicted
            half = np.outer(step, correction / curvature)
            inverse_curvature += half + half.T
        if new_cost < cost:
            point, cost, gradient, share = point + step, new_cost, new_gradient, 1.0
        else:
            share /= 2
    return point

"""Holds TauREx's own output file against a converged posterior: check_taurex.py LAYOUT"""

import math
import sys

import h5py
import numpy as np

LN_Z, MEDIAN_LOG_H2O = 125.534, -4.30
# The hotter of the two modes lies above this temperature at 1 bar, and has this share.
DIVIDE_K, HOT_SHARE = 1750, 0.36

layout = sys.argv[1]
with h5py.File(f"{layout}.h5") as file:
    everything = file["Output/Solutions"]
    solutions = [everything[name] for name in everything if name.startswith("solution")]
    ln_zs = [solution["Statistics/local log-evidence"][()] for solution in solutions]
    ln_z = np.logaddexp.reduce(ln_zs)
    weights = [
        math.exp(own_ln_z - ln_z) * solution["weights"][:]
        for solution, own_ln_z in zip(solutions, ln_zs, strict=True)
    ]
    is_hot = [solution["fit_params/T_point1/trace"][:] > DIVIDE_K for solution in solutions]
    water = np.concatenate([solution["fit_params/log_H2O/trace"][:] for solution in solutions])

hot_shares = [float(own[hot].sum()) for own, hot in zip(weights, is_hot, strict=True)]
below_median = np.concatenate(weights)[water < MEDIAN_LOG_H2O].sum()
print(f"{layout}: ln Z {ln_z:.3f}, of modes {np.round(ln_zs, 3)}; hot {np.round(hot_shares, 3)}")

assert abs(ln_z - LN_Z) < 0.15
assert abs(sum(hot_shares) - HOT_SHARE) < 0.06
assert abs(below_median - 0.5) < 0.06
assert len(solutions) == (2 if layout == "modes" else 1)
assert max(hot_shares) > 0.9 * sum(hot_shares), "the hot mode is spread over several solutions"

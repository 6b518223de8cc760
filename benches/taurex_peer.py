"""A case in TauREx 3, called as its own retrievals call it."""

from pathlib import Path

import numpy as np
from taurex.binning import FluxBinner
from taurex.cache import CIACache, GlobalCache, OpacityCache
from taurex.cache.ktablecache import KTableCache
from taurex.chemistry import ConstantGas, TaurexChemistry
from taurex.contributions import (
    AbsorptionContribution,
    CIAContribution,
    LeeMieContribution,
    RayleighContribution,
)
from taurex.log import disableLogging
from taurex.model import EmissionModel, TransmissionModel
from taurex.planet import Planet
from taurex.stellar import BlackbodyStar
from taurex.temperature import Isothermal, NPoint

from atmosphere_cases import BOTTOM_PA, HE_H2, TOP_PA, Case
from capi import Array


class Taurex:
    """Only the temperatures change between calls."""

    def __init__(self, case: Case, opacities: Path, cia: Path) -> None:
        disableLogging()
        GlobalCache()["opacity_method"] = "xsec" if case.bins_um else "ktables"
        if case.bins_um:
            OpacityCache().set_opacity_path(str(opacities))
        else:
            KTableCache().set_ktable_path(str(opacities))
        CIACache().set_cia_path(str(cia))

        chemistry = TaurexChemistry(fill_gases=["H2", "He"], ratio=HE_H2)
        for gas, log10_ratio in case.log10_ratios.items():
            chemistry.addGas(ConstantGas(gas, 10**log10_ratio))
        bottom, *inner, top = case.node_pressures_pa() if len(case.temperatures_k) > 1 else (0, 0)
        if inner:
            profile = NPoint(1.0, 1.0, bottom, top, [1.0] * len(inner), inner)
            self.names = ["T_surface", *(f"T_point{at + 1}" for at in range(len(inner))), "T_top"]
        else:
            profile, self.names = Isothermal(), ["T"]
        self.model = (TransmissionModel if case.kind == "transit" else EmissionModel)(
            planet=Planet(*case.planet),
            star=BlackbodyStar(*case.star),
            temperature_profile=profile,
            chemistry=chemistry,
            nlayers=case.layers,
            atm_min_pressure=TOP_PA,
            atm_max_pressure=BOTTOM_PA,
        )
        self.model.add_contribution(AbsorptionContribution())
        self.model.add_contribution(CIAContribution(cia_pairs=["H2-H2", "H2-He"]))
        self.model.add_contribution(RayleighContribution())
        if case.haze:
            # TauREx 3.4 counts these particles per cubic metre, so they absorb nothing.
            log10_ratio, q0, log10_radius_um = case.haze
            self.model.add_contribution(
                LeeMieContribution(10**log10_radius_um, q0, 10**log10_ratio)
            )
        self.model.build()

        self.wavenumbers, self.binner = None, None
        if case.bins_um:
            centres_um, widths_um = case.bins_um
            self.wavenumbers = 1e4 / centres_um[::-1]
            self.binner = FluxBinner(self.wavenumbers, (1e4 * widths_um / centres_um**2)[::-1])

    def depths(self, point: Array) -> Array:
        for name, temperature_k in zip(self.names, point, strict=False):
            self.model[name] = temperature_k
        spectrum = self.model.model(wngrid=self.wavenumbers)
        return np.asarray((self.binner.bin_model(spectrum) if self.binner else spectrum)[1][::-1])

"""The technical settings of a search for vessels, which its panel keeps under Advanced."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QFormLayout, QWidget

from interslice.vessels.options import PRIOR_LIMITS, MixtureKind, Preset, Tensor
from interslice_app.display.number_format import count_decimals
from interslice_app.gui import controls
from interslice_app.gui.panels.mixture_plot import MixturePlot
from interslice_app.session.session import Session
from interslice_app.session.vessel_search import VesselSearch, get_search

_OPEN_END = -1e9  # The lowest value of a box, which it shows as "any".
# The label, the tip and the choices.
_CHOICES: dict[str, tuple[str, str, dict[Any, str]]] = {
    "preset": (
        "Preset",
        "Published is Wong and Chung's method, with a guard against flooding",
        {Preset.DEFAULT: "Default", Preset.PUBLISHED: "Published"},
    ),
    "tensor": (
        "Tensor",
        "What gives each voxel's orientation",
        {None: "As the preset", Tensor.GRADIENT: "Gradient", Tensor.QUADRATURE: "Quadrature"},
    ),
    "mixture": (
        "Mixture",
        "Gaussian-uniform, or Maxwell-Gaussian-uniform for phase-contrast speed images",
        {MixtureKind.AUTO: "Auto", MixtureKind.GU: "GU", MixtureKind.MGU: "MGU"},
    ),
}
_PRIOR = {
    "sigma_g": ("σ_g", "Over how many voxels a neighbour's weight falls"),
    "sigma_h": ("σ_h", "How far off the structure a neighbour may lie"),
    "beta1": ("β1", "The prior along a vessel"),
    "beta2": ("β2", "The prior around a vessel"),
}


class VesselSettings(QWidget):
    """Shows the fitted mixture, and sets the range of intensities and the method's options."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None
        self.plot = MixturePlot()
        self.sensitivity = controls.make_spin_box(
            0, 1, 2, "The slider, as a number", lambda value: self._search.set_sensitivity(value)
        )
        self.low, self.high = (
            controls.make_spin_box(_OPEN_END, -_OPEN_END, None, tip, lambda _: self._set_range())
            for tip in ("The lowest intensity of a vessel", "The highest intensity of a vessel")
        )
        for box in self.low, self.high:
            box.setSpecialValueText("any")
            box.setButtonSymbols(box.ButtonSymbols.NoButtons)
        self.forget_range = controls.make_icon_button(
            "close",
            "Forget the range that was typed",
            lambda: self._search.set_options(intensity_range=None),
        )
        self.choices = {
            name: controls.make_combo_box(tip, partial(self._set_option, name))
            for name, (_, tip, _) in _CHOICES.items()
        }
        self.numbers = {
            name: controls.make_spin_box(
                *PRIOR_LIMITS[name], 2, tip, partial(self._set_prior, name)
            )
            for name, (_, tip) in _PRIOR.items()
        }
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.plot)
        form.addRow(controls.make_label("Range of intensities"))
        form.addRow(controls.make_row(self.low, self.high, self.forget_range))
        form.addRow("Sensitivity", self.sensitivity)
        for name, (title, *_) in (_CHOICES | _PRIOR).items():
            form.addRow(title, (self.choices | self.numbers)[name])

    @property
    def _search(self) -> VesselSearch:
        return get_search(self._session)

    def refresh(self) -> None:
        search = self._search
        options, ends = search.request.options, search.intensity_range
        self.plot.set_evidence(search.solver.evidence if search.solver else None, search.colour)
        # The boxes are left alone otherwise, so that arriving results do not disturb typing.
        if (options, ends, search.sensitivity) == self._shown:
            return
        self._shown = options, ends, search.sensitivity
        controls.set_value(self.sensitivity, search.sensitivity)
        for name, (_, _, choices) in _CHOICES.items():
            controls.set_choices(self.choices[name], choices, getattr(options, name))
        for name, box in self.numbers.items():
            controls.set_value(box, getattr(options.prior, name))
        low, high = ends or (-math.inf, math.inf)
        is_learnt = not options.intensity_range and math.isfinite(high - low)
        for box, end in (self.low, low), (self.high, high):
            shown = round(end, count_decimals(high - low)) if is_learnt else end
            controls.set_value(box, shown if math.isfinite(end) else _OPEN_END)
        self.forget_range.setEnabled(options.intensity_range is not None)

    def _set_range(self) -> None:
        low, high = (
            open_end if box.value() == _OPEN_END else box.value()
            for box, open_end in ((self.low, -math.inf), (self.high, math.inf))
        )
        if low < high:
            self._search.set_options(intensity_range=(low, high))
        else:
            self._shown = None
            self._session.status.show("The range needs a low value and a higher one.")

    def _set_option(self, name: str, value: Any) -> None:
        known = {choice: choice for choice in _CHOICES[name][2]}  # Qt hands back plain text.
        self._search.set_options(**{name: known[value]})

    def _set_prior(self, name: str, value: float) -> None:
        self._search.set_options(prior=replace(self._search.request.options.prior, **{name: value}))

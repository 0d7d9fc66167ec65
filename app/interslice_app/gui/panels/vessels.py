"""The side panel during a search for vessels."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from interslice.vessels.options import PRIOR_LIMITS, MixtureKind, Preset, Tensor
from interslice_app.display import number_format
from interslice_app.gui import controls
from interslice_app.gui.panels.mixture_plot import MixturePlot
from interslice_app.gui.panels.mode_panel import ModePanel
from interslice_app.session.session import Session
from interslice_app.session.vessel_search import VesselSearch
from interslice_app.tools.toolbox import Toolbox
from interslice_app.tools.vessel import VesselTool

_STEPS = 100
_ANY_INTENSITY = 1e9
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


class VesselPanel(ModePanel):
    """Shows what the search has found, and sets its options."""

    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session, self._tools, self._tool = session, tools, tools.get(VesselTool)
        self._shown: object = None
        self.plot = MixturePlot()
        self.summary = controls.make_label()
        self.summary.setWordWrap(True)
        self.sensitivity = controls.make_slider(
            "Further right, fainter vessels count and walls lie further out",
            _STEPS,
            lambda step: self._search.set_sensitivity(step / _STEPS),
        )
        self.keep = controls.make_button(
            "Keep", "Keep only the trees clicked", partial(self._set_click_action, True)
        )
        self.remove = controls.make_button(
            "Remove", "Remove the trees clicked", partial(self._set_click_action, False)
        )
        self.restore = controls.make_icon_button(
            "restore",
            "Bring back all trees",
            lambda: self._search.take_back(len(self._search.choices)),
        )
        self.mask_choice = controls.make_combo_box("Look only inside a structure", self._set_mask)
        self.uncrop = controls.make_button(
            "Remove the box", "Search beyond it again", lambda: self._search.change(crop=None)
        )
        self.example = controls.make_button(
            "Like this vessel", "Look for what is as bright as the next click", self._toggle_example
        )
        self.low, self.high = (
            controls.make_spin_box(
                -_ANY_INTENSITY, _ANY_INTENSITY, 0, tip, lambda _: self._set_range()
            )
            for tip in ("The lowest intensity of a vessel", "The highest intensity of a vessel")
        )
        self.any_range = controls.make_icon_button(
            "close", "Any intensity", lambda: self._search.set_options(intensity_range=None)
        )
        self.dark = controls.make_check_box(
            "Vessels are dark", "", lambda dark: self._search.set_options(dark=dark)
        )
        self.advanced = controls.make_disclosure("Advanced", session.changes.mark_work)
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
        self.accept = controls.make_button(
            "Accept", "Make a structure of them (Enter)", session.accept_result
        )
        self.accept.setObjectName("primary")
        self.discard = controls.make_button("Discard", "Go back to drawing", session.leave_mode)
        for button in self.keep, self.remove, self.example:
            button.setCheckable(True)
        self._lay_out()

    @property
    def _search(self) -> VesselSearch:
        assert isinstance(self._session.mode, VesselSearch)
        return self._session.mode

    def refresh(self) -> None:
        search, tool = self._search, self._tool
        self.plot.set_evidence(search.solver.evidence if search.solver else None, search.colour)
        self.summary.setText(self._summarise())
        self.accept.setEnabled(bool(search.result))
        self.restore.setEnabled(bool(search.choices))
        self.example.setChecked(search.wants_example)
        self.keep.setChecked(tool.keeps and not search.wants_example)
        self.remove.setChecked(not tool.keeps and not search.wants_example)
        with QSignalBlocker(self.sensitivity):
            self.sensitivity.setValue(round(search.sensitivity * _STEPS))
        masks = {
            structure.label: structure.name
            for structure in self._session.editor.document.drawn_structures
        }
        shown = search.request, masks, self.advanced.isChecked()
        # The boxes are left alone otherwise, so that arriving results do not disturb typing.
        if shown != self._shown:
            self._shown = shown
            self._show_request(masks)

    def _summarise(self) -> str:
        search = self._search
        preview = search.preview
        if not preview or preview.found.trees is None:
            waiting = "Click a vessel in a slice." if search.wants_example else "Stopped."
            return "Searching…" if search.is_running else waiting
        if not preview.found.tree_count:
            return "No vessels."
        volume = self._session.grid.millilitres(int(preview.is_kept.sum()))
        total = preview.found.tree_count
        trees = f"{total} trees" if total > 1 else "1 tree"
        if preview.kept_trees < total:
            trees = f"{preview.kept_trees} of {trees}"
        return f"{number_format.format_in_span(volume, volume)} mL in {trees}"

    def _show_request(self, masks: dict[int, str]) -> None:
        request, options = self._search.request, self._search.request.options
        controls.set_choices(self.mask_choice, {None: "The whole scan", **masks}, request.mask)
        for name, (_, _, choices) in _CHOICES.items():
            controls.set_choices(self.choices[name], choices, getattr(options, name))
        for name, box in self.numbers.items():
            controls.set_value(box, getattr(options.prior, name))
        self.dark.setChecked(options.dark)
        if ends := options.intensity_range:
            for box, end in zip((self.low, self.high), ends, strict=True):
                controls.set_value(box, end, number_format.count_decimals(ends[1] - ends[0]))
        self._form.setRowVisible(self._range, ends is not None)
        self._form.setRowVisible(self.uncrop, request.crop is not None)
        for widget in (*self.choices.values(), *self.numbers.values()):
            self._form.setRowVisible(widget, self.advanced.isChecked())

    def _set_click_action(self, keeps: bool) -> None:
        """Have the next clicks keep trees, or remove them."""
        self._tool.keeps = keeps
        self._take_tool()
        self._search.ask_for_example(False)

    def _toggle_example(self) -> None:
        self._take_tool()
        self._search.ask_for_example(not self._search.wants_example)

    def _take_tool(self) -> None:
        if self._tools.current is not self._tool:
            self._tools.choose(self._tool)

    def _set_mask(self, label: int | None) -> None:
        self._search.change(mask=label)

    def _set_range(self) -> None:
        if self.low.value() < self.high.value():
            self._search.set_options(intensity_range=(self.low.value(), self.high.value()))
        else:
            self._shown = None
            self._session.status.show("The range needs a low value and a higher one.")

    def _set_option(self, name: str, value: Any) -> None:
        known = {choice: choice for choice in _CHOICES[name][2]}  # Qt hands back plain text.
        self._search.set_options(**{name: known[value]})

    def _set_prior(self, name: str, value: float) -> None:
        self._search.set_options(prior=replace(self._search.request.options.prior, **{name: value}))

    def _lay_out(self) -> None:
        row = controls.make_row
        settings = QWidget()
        self._form = form = QFormLayout(settings)
        self._range = row(self.low, self.high, self.any_range)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.plot)
        form.addRow("Sensitivity", self.sensitivity)
        form.addRow(controls.make_label("A click on a tree will", "quiet"))
        form.addRow(row(self.keep, self.remove, self.restore))
        form.addRow("Mask", self.mask_choice)
        form.addRow(self.uncrop)
        form.addRow(self.example)
        form.addRow(self._range)
        form.addRow(self.dark)
        form.addRow(self.advanced)
        for name, (title, *_) in (_CHOICES | _PRIOR).items():
            form.addRow(title, (self.choices | self.numbers)[name])
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 4, 0, 0)
        column.addWidget(controls.make_label("VESSELS", "heading"))
        column.addWidget(self.summary)
        column.addLayout(row(self.accept, self.discard))
        column.addWidget(controls.make_scroll_area(settings), 1)

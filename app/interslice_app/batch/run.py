"""One run over a table: finds what is missing or has changed, has that done, and sums up."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from interslice.errors import OutputError, write_errors
from interslice.io.file_names import with_names
from interslice.progress import ProgressCallback
from interslice_app.batch import report
from interslice_app.batch.advice import ADVICE
from interslice_app.batch.cases import PAGE, SUMMARY, Case
from interslice_app.batch.fingerprints import are_unchanged, without_paths
from interslice_app.batch.messages import BatchConfig, Failure, Outcomes, Record, Result
from interslice_app.batch.output_folder import OutputFolder

_CASE_RECORD, _RUN_RECORD, _LOCK = "record.json", ".interslice-batch.json", ".interslice-batch.lock"


class Run:
    """`ended` has the record or the failure of each case, by its line, as it becomes known."""

    def __init__(
        self,
        table: Path,
        cases: Sequence[Case],
        folder: Path,
        recipe: BatchConfig,
        force: bool,
        on_failure: Callable[[Case, str], None],
    ) -> None:
        self._cases, self._folder, self._recipe, self._force = cases, folder, recipe, force
        self._on_failure = on_failure
        paths = [path for case in cases for path in case.inputs.values()]
        self._inputs = set(map(os.path.realpath, [table, *paths]))
        self._top = OutputFolder(folder, _RUN_RECORD, self._inputs, force)
        self.ended: dict[int, Record | Failure] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._top.check({SUMMARY: None, PAGE: None})
        lock = FileLock(self._folder / _LOCK, blocking=False)
        with write_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                raise OutputError(f"{self._folder}: Another run is writing there.") from error
        try:
            yield
        finally:
            lock.release()

    def outdated(self, progress: ProgressCallback) -> list[Case]:
        """The others have ended once this returns."""
        for done, case in enumerate(self._cases):
            progress(done, len(self._cases))
            if case.fault:
                self._fail(case, case.fault)
            elif not self._force and (record := self._current_record(case)):
                self.ended[case.line] = record
        return [case for case in self._cases if case.line not in self.ended]

    def take_in(self, outcomes: Outcomes, total: int, progress: ProgressCallback) -> None:
        progress(0, total)
        with closing(outcomes):
            for done, (case, outcome) in enumerate(outcomes, 1):
                self._keep(case, outcome)
                progress(done, total)

    def sum_up(self) -> None:
        rows = [(case, self.ended.get(case.line)) for case in self._cases]
        self._top.replace({SUMMARY: report.summary(rows), PAGE: report.page(rows)}, {})

    def _own(self, case: Case) -> OutputFolder:
        return OutputFolder(self._folder / case.folder, _CASE_RECORD, self._inputs, self._force)

    def _current_record(self, case: Case) -> Record | None:
        recipe = self._recipe
        with suppress(KeyError, TypeError):  # Another version may keep other fields.
            record = Record.from_json(self._own(case).intact_record() or {})
            is_alike = (record.version, record.settings) == (
                recipe.version,
                recipe.settings_for(case),
            )
            if is_alike and record.meshes >= recipe.meshes and are_unchanged(case, record.inputs):
                return record
        return None

    def _keep(self, case: Case, outcome: Result | Failure) -> None:
        if isinstance(outcome, Failure):
            is_stale = os.path.exists(self._own(case).path / _CASE_RECORD)  # noqa: PTH110 (never raises)
            self._fail(case, outcome.message + " Its folder is from an earlier run." * is_stale)
            return
        try:
            self._own(case).replace(outcome.files, outcome.record.to_json())
            self.ended[case.line] = outcome.record
        except OutputError as error:
            self._fail(case, error.message(ADVICE))

    def _fail(self, case: Case, message: str) -> None:
        self._on_failure(case, with_names(message))
        within = message.replace(str(self._folder / case.folder), case.folder)
        self.ended[case.line] = Failure(within if case.fault else without_paths(within, case))

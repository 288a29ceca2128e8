"""Let `pickle.load` find the classes that a result of version 3 names, in modules that are gone."""

from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# From each module that is gone, to the one that now has its classes.
_MOVED = {
    "fairshift.cohort.settings": "fairshift.cohort.analysis_settings",
    "fairshift.questions.result": "fairshift.pickles.old.shown",
    "fairshift.questions.tradeoff.frontier": "fairshift.questions.analysis.frontier",
    "fairshift.questions.tradeoff.path_metrics": "fairshift.questions.analysis.path_metrics",
    "fairshift.questions.workspace": "fairshift.questions.analysis.workspace",
    "fairshift.render.naming": "fairshift.pickles.old.shown",
}
_RENAMED = {"Settings": "AnalysisSettings", "_Answer": "Answer"}


class MovedModules:
    """A finder and loader. At the end of `sys.meta_path`, it is asked only when an import fails."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        successor = import_module(_MOVED[module.__name__])
        classes = {name: each for name, each in vars(successor).items() if isinstance(each, type)}
        renamed = {old: classes[new] for old, new in _RENAMED.items() if new in classes}
        vars(module).update(classes | renamed)

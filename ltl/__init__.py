"""Teach reinforcement-learning agents tasks written in linear temporal logic.

Each public name is imported when it is first used, so `import ltlkit` loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ltlkit.decomposition import Decomposition as Decomposition
    from ltlkit.decomposition import decompose as decompose
    from ltlkit.equivalence import counterexample as counterexample
    from ltlkit.errors import LimitError as LimitError
    from ltlkit.errors import LTLError as LTLError
    from ltlkit.errors import ParseError as ParseError
    from ltlkit.formula import FALSE as FALSE
    from ltlkit.formula import TRUE as TRUE
    from ltlkit.formula import Formula as Formula
    from ltlkit.formula import prop as prop
    from ltlkit.limits import Limits as Limits
    from ltlkit.monitor import Monitor as Monitor
    from ltlkit.monitor import Verdict as Verdict
    from ltlkit.output.drawing import draw as draw
    from ltlkit.output.exports import export as export
    from ltlkit.samplers import AvoidanceSampler as AvoidanceSampler
    from ltlkit.samplers import PartiallyOrderedSampler as PartiallyOrderedSampler
    from ltlkit.samplers import SequenceSampler as SequenceSampler
    from ltlkit.sympy_bridge import from_sympy as from_sympy
    from ltlkit.sympy_bridge import to_sympy as to_sympy
    from ltlkit.syntax.parser import parse as parse
    from ltlkit.syntax.tasks import read_tasks as read_tasks
    from ltlkit.syntax.traces import read_traces as read_traces
    from ltlkit.syntax.tuples import from_tuple as from_tuple

_NAMES = {
    "decomposition": ["Decomposition", "decompose"],
    "equivalence": ["counterexample"],
    "errors": ["LimitError", "LTLError", "ParseError"],
    "formula": ["FALSE", "TRUE", "Formula", "prop"],
    "limits": ["Limits"],
    "monitor": ["Monitor", "Verdict"],
    "output.drawing": ["draw"],
    "output.exports": ["export"],
    "samplers": ["AvoidanceSampler", "PartiallyOrderedSampler", "SequenceSampler"],
    "sympy_bridge": ["from_sympy", "to_sympy"],
    "syntax.parser": ["parse"],
    "syntax.tasks": ["read_tasks"],
    "syntax.traces": ["read_traces"],
    "syntax.tuples": ["from_tuple"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in ("envs", "experiments", "rl", "samplers"):
        return import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Every built-in method. Importing a module of declarations registers them."""

from omicsworth.study.methods import combiner_methods, learner_methods, selector_methods
from omicsworth.study.methods.registry import REGISTRY, Method, MethodCall, Role, Work, named

__all__ = [
    "REGISTRY",
    "Method",
    "MethodCall",
    "Role",
    "Work",
    "combiner_methods",
    "learner_methods",
    "named",
    "selector_methods",
]

"""Give a method a real signature, and its docstring a list of parameters, from its `Options`."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Parameter
from textwrap import fill, indent
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from fairshift.options import Options

Owner = TypeVar("Owner")
Asked = TypeVar("Asked", bound=Options)
Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")


def takes(
    options: Callable[Arguments, Asked],
) -> Callable[[Callable[[Owner, Asked], Answer]], Callable[Concatenate[Owner, Arguments], Answer]]:
    """Return a decorator for a method whose one argument is an instance of `options`.

    Callers give the options as keywords instead, which are checked and gathered into that instance.
    """
    kind = cast(type[Asked], options)
    signature = inspect.Signature(
        [Parameter("self", Parameter.POSITIONAL_ONLY), *_parameters(kind)]
    )

    def decorate(method: Callable[[Owner, Asked], Answer]) -> Any:
        @wraps(method)
        def with_keywords(self: Owner, /, *positional: Any, **keywords: Any) -> Answer:
            bound = signature.bind(self, *positional, **keywords).arguments
            if positional:
                keywords = {kind.POSITIONAL: bound[kind.POSITIONAL]} | keywords
            return method(self, kind.given(keywords))

        returns = inspect.signature(method).return_annotation
        with_keywords.__signature__ = signature.replace(return_annotation=returns)  # type: ignore[attr-defined]
        with_keywords.__doc__ = documented(method.__doc__, kind)
        return with_keywords

    return decorate


def documented(docstring: str | None, options: type[Options]) -> str:
    """Return the docstring with a numpydoc list of the options in place of `{parameters}`."""
    declared = options.declared()
    lines = ["Parameters", "----------"]
    for parameter in _parameters(options):
        option = declared[parameter.name]
        description = option.help
        if option.is_dictionary:
            description = f"{option.help} As a flag: {option.metavar}."
        lines.append(f"{option.name} : {option.kind}")
        lines.append(indent(fill(description, 88), "    "))
    return inspect.cleandoc(docstring or "").replace("{parameters}", "\n".join(lines))


def _parameters(options: type[Options]) -> list[Parameter]:
    """Return a parameter for each option. All are keyword-only, but for any positional one."""
    parameters = []
    for name, option in options.declared().items():
        default = option.default
        if isinstance(default, StrEnum):
            default = default.value
        if name != options.POSITIONAL:
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
        elif option.is_repeated:
            parameters.insert(0, Parameter(name, Parameter.VAR_POSITIONAL))
        else:
            parameters.insert(0, Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return parameters

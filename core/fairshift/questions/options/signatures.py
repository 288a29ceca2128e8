"""A method gets a real signature and the docstring's parameters from its options."""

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
    """Callers give keywords, and the method gets them checked, as one object."""
    kind = cast(type[Asked], options)
    signature = inspect.Signature(
        [Parameter("self", Parameter.POSITIONAL_ONLY), *_parameters(kind)]
    )

    def decorate(method: Callable[[Owner, Asked], Answer]) -> Any:
        @wraps(method)
        def with_keywords(self: Owner, /, *positional: Any, **keywords: Any) -> Answer:
            given = signature.bind(self, *positional, **keywords).arguments
            first = {kind.POSITIONAL: given[kind.POSITIONAL]} if positional else {}
            return method(self, kind.given(first | keywords))

        returns = inspect.signature(method).return_annotation
        with_keywords.__signature__ = signature.replace(return_annotation=returns)  # type: ignore[attr-defined]
        with_keywords.__doc__ = documented(method.__doc__, kind)
        return with_keywords

    return decorate


def documented(docstring: str | None, options: type[Options]) -> str:
    """With the options in place of “{parameters}”."""
    declared, lines = options.declared(), ["Parameters", "----------"]
    for each in (declared[parameter.name] for parameter in _parameters(options)):
        form = f" As a flag: {each.metavar}." * (each.kind == "dict")
        lines += [f"{each.name} : {each.kind}", indent(fill(each.help + form, 88), "    ")]
    return inspect.cleandoc(docstring or "").replace("{parameters}", "\n".join(lines))


def _parameters(options: type[Options]) -> list[Parameter]:
    parameters = []
    for name, each in options.declared().items():
        default = each.default.value if isinstance(each.default, StrEnum) else each.default
        if name != options.POSITIONAL:
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
        elif each.is_repeated:
            parameters.insert(0, Parameter(name, Parameter.VAR_POSITIONAL))
        else:
            parameters.insert(0, Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return parameters

"""All that a program can be written against, as a set of lines."""

import enum
import importlib
import inspect
import typing

import click

MODULES = ("sketerm_async", "sketerm_async.agents", "sketerm_async.testing")


def public_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield module, name, getattr(module, name)


def public_members(cls):
    """Those that are ours, not those of `Exception` or `str`."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("sketerm_async")]
    names = {name for base in ours for name in vars(base)}
    return sorted(name for name in names if name[0] != "_" or name in PROTOCOLS)


PROTOCOLS = ("__aenter__", "__aiter__", "__await__", "__getitem__", "__iter__", "__len__")


def parameters(name, function):
    """A call keeps working if each parameter keeps its name or place, and its default."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name}({each.name}=)"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name} at {place})"
        if typing.get_origin(each.annotation) is typing.Unpack:
            for key in typing.get_args(each.annotation)[0].__optional_keys__:
                yield from (f"{name}({key}=)", f"{name}({key} is optional)")
        if each.default is not each.empty:
            yield f"{name}({each.name} is optional)"
        elif each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            yield f"{name}({each.name} is required)"


def of_class(name, cls):
    for base in cls.__mro__[1:]:
        if issubclass(cls, BaseException):
            yield f"{name} is a {base.__name__}"
    for key in getattr(cls, "__optional_keys__", ()):
        yield f"{name}[{key}]"
    yield from (f"{name}({key}=)" for key in getattr(cls, "__struct_fields__", ()))
    for place, key in enumerate(getattr(cls, "__match_args__", ())):
        yield f"{name}({key} at {place})"
    for member in public_members(cls):
        value = inspect.getattr_static(cls, member)
        yield f"{name}.{member}"
        if issubclass(cls, enum.Enum) and member in cls.__members__:
            yield f"{name}.{member} = {cls[member].value}"
        elif inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            yield from parameters(f"{name}.{member}", getattr(cls, member))
    if name in ("BrowserTools", "ScriptedSketerm"):
        yield from parameters(name, cls)


def of_command(path, command):
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield f"{path} {flag}"
                yield from (f"{path} {flag} {c}" for c in getattr(parameter.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from of_command(f"{path} {name}", command.get_command(context, name))


def surface():
    from sketerm_async._cli.main import cli
    from sketerm_async._engine.main import _parser
    from sketerm_async._service.http.routes import PAGE_ROUTES

    lines = set(of_command("sketerm-async", cli))
    lines |= {f"sketerm-async engine {flag}" for flag in _parser()._option_string_actions}
    for path, route in PAGE_ROUTES.items():
        lines |= {f"POST {path} {field}" for field in route[1].__struct_encode_fields__}
    for module, name, value in public_names():
        lines.add(f"{module.__name__}.{name}")
        if inspect.isclass(value):
            lines.update(of_class(name, value))
        elif inspect.isfunction(value):
            lines.update(parameters(name, value))
    return lines

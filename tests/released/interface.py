"""Lists Podium's public interface: `python tests/released/interface.py CHECKOUT >tests/released/interface.txt`.

Each line is one item that must stay. A function's line also holds its parameters, with `=` after the optional ones.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import re
import sys
from pathlib import Path

import yaml

PACKAGES = ("api", "contract", "rules", "bundles")


def interface(root):
    parts = (definitions, reasons, commands, routes, chart_values, metrics, entry_points, python_names)
    return sorted({line for part in parts for line in part(root)})


def schema_lines(path, node):
    yield f"{path}: {node.get('type', 'any')}"
    yield from (f"{path} takes {value}" for value in node.get("enum", ()))
    if "default" in node:
        yield f"{path} defaults to {json.dumps(node['default'])}"
    for name, inner in node.get("properties", {}).items():
        yield from schema_lines(f"{path}.{name}", inner)
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            yield from schema_lines(f"{path}[]", node[key])
    yield from (f"{path} requires {name}" for name in node.get("required", ()))


def definitions(root):
    for file in (root / "crds").iterdir():
        spec = yaml.safe_load(file.read_text("utf-8"))["spec"]
        kind = spec["names"]["kind"]
        yield from (f"crd {kind} is called {name}" for name in (spec["names"]["plural"], *spec["names"]["shortNames"]))
        for version in spec["versions"]:
            yield from schema_lines(f"crd {version['name']} {kind}", version["schema"]["openAPIV3Schema"])
            yield from (f"crd {kind} selects by {field['jsonPath']}" for field in version.get("selectableFields", ()))


def reasons(_):
    from podium.contract.reasons import Reason

    return (f"reason {reason}" for reason in Reason)


def commands(_):
    from typer.main import get_command

    from podium.cli.main import app

    def lines(path, command):
        yield path
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        yield from (f"{path} argument {place}" for place, _ in enumerate(arguments, 1))
        yield from (f"{path} requires {parameter.name}" for parameter in command.params if parameter.required)
        for option in (parameter for parameter in command.params if parameter not in arguments):
            yield from (f"{path} {flag}" for flag in option.opts)
            choices = type(option.default) if isinstance(option.default, enum.Enum) else ()
            yield from (f"{path} {option.opts[0]} takes {choice.value}" for choice in choices)
        for name, inner in getattr(command, "commands", {}).items():
            yield from lines(f"{path} {name}", inner)

    return lines("cli podium", get_command(app))


def routes(_):
    from podium.site.app import create_app

    app = create_app(None)
    parts = (part for name, part in sys.modules.items() if name.startswith("podium.site.") and hasattr(part, "router"))
    for route in (*app.routes, *(route for part in parts for route in part.router.routes)):
        for method in getattr(route, "methods", None) or ():
            yield f"route {method} {re.sub(r'{[^}]*}', '*', route.path)}"
    openapi = app.openapi()
    for name, schema in openapi["components"]["schemas"].items():
        yield from (f"route field {name}.{field}" for field in schema.get("properties", ()))
    for operation in (operation for methods in openapi["paths"].values() for operation in methods.values()):
        names = (parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] != "path")
        yield from (f"route parameter {operation['operationId']} {name}" for name in names)


def chart_values(root):
    def names(values, prefix):
        for key, value in values.items():
            yield f"{prefix}{key}"
            yield from names(value, f"{prefix}{key}.") if isinstance(value, dict) else ()

    return names(yaml.safe_load((root / "helm/podium/values.yaml").read_text("utf-8")), "chart ")


def metrics(_):
    from prometheus_client import REGISTRY

    from podium.controller.cache import Cache
    from podium.controller.dispatcher import Dispatcher
    from podium.controller.gauges import Gauges

    gauges = Gauges(cache := Cache(), Dispatcher(cache, 0, print), lambda: True)
    families = (*REGISTRY.collect(), *gauges.collect())
    return (f"metric {family.name}: {family.type}" for family in families if family.name.startswith("podium_"))


def module_name(root, file):
    return ".".join(file.relative_to(root / "operator").with_suffix("").parts)


def entry_points(root):
    for file in (root / "operator/podium").rglob("*.py"):
        name = module_name(root, file)
        runnable = file.name == "__main__.py" or '__name__ == "__main__"' in file.read_text("utf-8")
        if runnable and name != "podium.referee.evaluate":  # that one is copied into a pod and run as a file
            yield f"python -m {name.removesuffix('.__main__')}"


def python_names(root):
    released = Path(__file__).with_suffix(".txt").read_text("utf-8")
    for file in (file for package in PACKAGES for file in (root / "operator/podium" / package).glob("[a-z]*.py")):
        module = importlib.import_module(module_name(root, file))
        defined = re.findall(r"^(?:(?:def|class) )?([A-Za-z]\w*)(?:\(|:| =)", file.read_text("utf-8"), re.MULTILINE)
        # A released name that has moved still counts if its old module imports it.
        moved = re.findall(rf"^import {module.__name__}:(\w+)", released, re.MULTILINE)
        for name in {*defined, *moved, *getattr(module, "__all__", ())}.intersection(vars(module)):
            value = getattr(module, name)
            yield f"import {module.__name__}:{name}{parameters(value)}"
            if inspect.isclass(value) and value.__module__.startswith("podium."):
                for member, inner in members(value).items():
                    yield f"import {module.__name__}:{name}.{member}{parameters(inner)}"


def members(cls):
    """Returns a class's public members, including those that it inherits from Podium's other classes."""
    podium_bases = [base for base in cls.__mro__ if base.__module__.startswith("podium.")]
    names = {name for base in podium_bases for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    names -= {"model_config", "model_post_init"}
    return {name: getattr(cls, name, None) for name in names if not name.startswith("_")}


def parameters(value):
    """Returns the parameter list as text. It is empty for a constant, and for a model, whose fields are members."""
    is_class = inspect.isclass(value) and not issubclass(value, enum.Enum) and not hasattr(value, "model_fields")
    has_own_constructor = is_class and (dataclasses.is_dataclass(value) or "__init__" in vars(value))
    if not (inspect.isfunction(value) or inspect.ismethod(value) or has_own_constructor):
        return ""
    declared = inspect.signature(value).parameters.values()
    return f"({', '.join(map(parameter_text, declared))})"


def parameter_text(parameter):
    """Returns the parameter without its annotation, and with a bare `=` in place of any default."""
    name = str(parameter.replace(annotation=parameter.empty)).partition("=")[0]
    return name if parameter.default is parameter.empty else f"{name}="


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(checkout / "operator"))
    print(*interface(checkout), sep="\n")

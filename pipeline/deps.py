"""Rewrite the code dependencies in `dvc.yaml` from what each stage imports."""

import ast
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from er2net.files import atomic
from pipeline.graph import GRAPH


def imported_files(module: str) -> set[Path]:
    """The project's files whose names `module` imports, directly or not, and its own."""
    found, waiting = set(), [_source(module)]
    while waiting:
        if (path := waiting.pop()) and path not in found:
            found.add(path)
            waiting += _imports(ast.parse(path.read_bytes()))
    return found


def code_deps(stage: str) -> list[str]:
    """A subpackage that is imported whole is named as a folder."""
    files = imported_files(f"pipeline.{stage}")
    if stage == "register":  # MLflow, and not an import, loads the model's code.
        files |= imported_files("pipeline.registered_model")
    whole = {
        folder
        for folder in {path.parent for path in files}
        if len(folder.parts) > 1 and set(folder.rglob("*.py")) - {folder / "__init__.py"} <= files
    }
    return sorted({(path.parent if path.parent in whole else path).as_posix() for path in files})


def is_code(dep: str) -> bool:
    return dep.endswith(".py") or (Path(dep) / "__init__.py").is_file()


def _source(module: str) -> Path | None:
    if module.partition(".")[0] not in ("er2net", "pipeline"):
        return None
    path = Path(*module.split("."))
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


def _imports(node: ast.AST) -> Iterator[Path | None]:
    if isinstance(node, ast.Import):
        yield from (_source(alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield from (_source(f"{node.module}.{alias.name}") or _source(node.module) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child)


def main() -> None:
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 120
    graph = yaml.load(GRAPH)
    for name, stage in graph["stages"].items():
        deps = stage["do"]["deps"]
        data = [dep for dep in deps if not is_code(dep)]
        deps.clear()
        deps.extend([*data, *code_deps(name)])
    with atomic(GRAPH) as temporary:
        yaml.dump(graph, temporary)


if __name__ == "__main__":
    main()

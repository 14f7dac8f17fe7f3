"""The graph of a window profile."""

from dataclasses import asdict
from typing import Any

from er2net.window.models import GUIDED, SINGLE
from pipeline.generated import code_of, stage_entry
from pipeline.given import listings
from pipeline.graph import Node
from pipeline.params import WindowProfile
from pipeline.window.rows import ABLATIONS, table_rows

SOURCE_LISTS = ("environments", "backgrounds", "scenes", "portraits")
_LISTS = [f"sources/{name}.csv" for name in SOURCE_LISTS]
_SINGLE = ("network", "losses", "edges", "presence")


def window_nodes(profile: str, params: WindowProfile) -> dict[str, Node]:
    nodes, tables, given = dict[str, Node](), table_rows(params), listings(profile)
    rivals = params.contest.rivals if params.contest else {}

    def add(name: str, module: str, sections: list[str], stages: list[str], files: list[Any], row: str = "") -> None:
        modules = [f"pipeline.window.{module}", *([f"er2net.rivals.{row}"] if row in rivals else [])]
        deps = [*(f"work/{profile}/{stage}" for stage in stages), *map(str, filter(None, files)), *code_of(*modules)]
        nodes[name] = Node(name, sections, deps, opt_in=True, module=f"window.{module}")

    add("scenes", "scenes", ["scenes"], [], [given.get("library"), *_LISTS])
    add("pairs", "pairs", ["pairs", "synthesis", "evaluate.split"], ["scenes"], [given.get("pairs")])
    photos = ["scenes", "pairs"] if "pairs" in given else ["scenes"]
    single, guided = params.single.training.start_from, params.guided.training.start_from
    add(f"fit_{SINGLE}", "fit", ["synthesis", SINGLE, "pairs.real_share"], photos, [single])
    add(f"fit_{GUIDED}", "fit", ["synthesis", GUIDED], ["scenes"], [guided])
    add("export", "export", ["export"], [f"fit_{SINGLE}", f"fit_{GUIDED}"], [])
    rows = list(dict.fromkeys(row for each in tables.values() for row in each))
    for row in rows:
        if row in ABLATIONS:
            add(f"fit_{row}", "fit", ["synthesis", "guided.network", "ablation"], ["scenes"], [])
        elif row not in tables["summary"]:
            own = (
                [f"contest.rivals.{row}", "single.losses.vgg"]
                if row in rivals
                else [f"single.{name}" for name in _SINGLE]
            )
            sections = ["synthesis", "pairs.real_share", "contest.training", *own]
            add(f"fit_{row}", "fit", sections, photos, [], row)
        model = [] if row == "input" else ["export"] if row in tables["summary"] else [f"fit_{row}"]
        view = ["contest.training.view"] if row in rivals else []
        add(f"score_{row}", "score", ["evaluate", *view], ["pairs", *model], [], row)
    fits = [name for name in nodes if name.startswith("fit_")]
    add("report", "report", [], [*(f"score_{row}" for row in rows), *fits], [])
    pages = ["pipeline/page_parts/templates", *_LISTS]
    add(
        "page",
        "page",
        ["scenes"],
        ["report", "scenes", "pairs", "export", f"score_{SINGLE}", f"score_{GUIDED}"],
        [*pages, *_tables(profile, params, "csv"), *_tables(profile, params, "md")],
    )
    add(
        "register",
        "register",
        ["register"],
        ["report", "export", f"fit_{SINGLE}", f"fit_{GUIDED}"],
        code_of("pipeline.window.registered_model"),
    )
    add("release", "release", [], ["export"], [])
    return nodes


def window_graph(profile: str, params: WindowProfile) -> dict[str, Any]:
    """As DVC takes it. A release stands outside it."""
    work, values = f"work/{profile}", asdict(params)
    reports = [path for suffix in ("csv", "md", "tex") for path in _tables(profile, params, suffix)]
    outs = {"report": [f"{work}/report", *reports], "page": [f"reports/{profile}/index.html"]}
    stages = {
        name: {"foreach": [profile], "do": stage_entry(profile, values, node, [], outs.get(name, [f"{work}/{name}"]))}
        for name, node in window_nodes(profile, params).items()
        if name != "release"
    }
    return {"stages": stages, "metrics": [f"{work}/report/metrics.json"]}


def _tables(profile: str, params: WindowProfile, suffix: str) -> list[str]:
    return [f"reports/{profile}/{name}.{suffix}" for name in (*table_rows(params), "harm", "published")]

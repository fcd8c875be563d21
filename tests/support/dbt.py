"""Writes a target folder as dbt 1.10 does, for a project of any size."""

import json
import re
from datetime import timedelta

COLUMNS = ("id", "account_id", "amount", *(f"measure_{number}" for number in range(12)))
_STAGES = 5
_REF = re.compile(r"\{\{ ref\('(\w+)'\) \}\}")


def write_target(folder, at, models=2, *, columns=COLUMNS, edited="", failing=""):
    """Chains of five models, `m0` and on, each from a source, `raw0` and on.

    `columns` are the sources'. The model `edited` gains a filter, and `failing` fails its tests.
    """
    sources, nodes, tables, results = {}, {}, {}, []
    for number in range(models):
        name, parent = f"m{number}", f"model.shop.m{number - 1}"
        if number % _STAGES == 0:
            parent = f"source.shop.raw.raw{number // _STAGES}"
            sources[parent] = _node(parent, "raw")
        key = f"model.shop.{name}"
        first = f"source.shop.raw.raw{number // _STAGES}"
        tables[first], tables[key] = _table(columns), _table(COLUMNS)
        read, joined = (_relation((sources | nodes)[each]) for each in (parent, first))
        measures = ", ".join(f"coalesce(a.{c}, b.{c}) as {c}" for c in COLUMNS[1:])
        sql = f"with a as (select * from {read})\nselect a.id, {measures}\n"
        sql += f"from a left join {joined} b on a.id = b.id"
        sql += "\nwhere a.amount > 100" if name == edited else ""
        nodes[key] = _node(key, "analytics", [parent, first], "table")
        nodes[key] |= {"raw_code": sql, "compiled_code": sql, "compiled": True}
        results.append(_result(key, "success", at + timedelta(seconds=1)))
        for test in ("not_null", "unique"):
            check = f"test.shop.{test}_{name}_id"
            nodes[check] = _node(check, "audit", [key], "test") | {
                "test_metadata": {"name": test, "kwargs": {"column_name": "id"}},
                "attached_node": key,
            }
            status = "fail" if name == failing else "pass"
            results.append(_result(check, status, at + timedelta(seconds=2)))
    fresh = {"status": "pass", "max_loaded_at": at.isoformat(), "snapshotted_at": at.isoformat()}
    fresh["criteria"] = {"error_after": {"count": 1, "period": "day"}}
    artifacts = {
        "manifest/v12": {"nodes": nodes, "sources": sources},
        "run-results/v6": {"results": results, "args": {"which": "build"}},
        "catalog/v1": {"nodes": tables, "sources": {}},
        "sources/v3": {"results": [fresh | {"unique_id": key} for key in sources]},
    }
    return _write(folder, at, artifacts)


def write_project(folder, at, project):
    """`project` maps each name to its `columns` with their descriptions and, for a model, `sql`.

    It may also have `about`, `materialized`, and `tests` as `(test, column, *more arguments)`.
    """
    keys = {
        n: f"model.shop.{n}" if "sql" in t else f"source.shop.raw.{n}" for n, t in project.items()
    }
    sources, nodes, tables = {}, {}, {}
    for name, table in project.items():
        key, sql = keys[name], table.get("sql", "")
        parents = [keys[each] for each in _REF.findall(sql)]
        node = _node(key, "analytics" if sql else "raw", parents, table.get("materialized", "view"))
        described = {c: {"name": c, "description": text} for c, text in table["columns"].items()}
        node |= {"description": table.get("about", ""), "columns": described}
        (nodes if sql else sources)[key], tables[key] = node, _table(table["columns"])
        if sql:
            compiled = _REF.sub(lambda ref: _relation((sources | nodes)[keys[ref[1]]]), sql)
            node |= {"raw_code": sql, "compiled_code": compiled, "compiled": True}
        for test, column, *more in table.get("tests", ()):
            check = f"test.shop.{test}_{name}_{column}"
            arguments = {"column_name": column, **dict(more)}
            nodes[check] = _node(check, "audit", [key], "test") | {
                "test_metadata": {"name": test, "kwargs": arguments},
                "attached_node": key,
            }
    manifest = {"nodes": nodes, "sources": sources}
    return _write(
        folder, at, {"manifest/v12": manifest, "catalog/v1": {"nodes": tables, "sources": {}}}
    )


def _write(folder, at, artifacts):
    folder.mkdir(parents=True, exist_ok=True)
    for schema, content in artifacts.items():
        metadata = {
            "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
            "dbt_version": "1.10.0",
            "generated_at": at.isoformat(),
            "invocation_id": f"run-{at:%Y%m%d%H%M}",
            "adapter_type": "postgres",
            "project_name": "shop",
        }
        file = folder / f"{schema.partition('/')[0].replace('-', '_')}.json"
        file.write_text(json.dumps({"metadata": metadata} | content))
    return folder


def _node(key, schema, parents=(), materialized=None):
    kind, *_, name = key.split(".")
    return {
        "unique_id": key,
        "resource_type": kind,
        "package_name": "shop",
        "database": "shop",
        "schema": schema,
        "name": name,
        "original_file_path": f"models/{name}.sql",
        "config": {"materialized": materialized} if materialized else {},
        "depends_on": {"nodes": list(dict.fromkeys(parents))},
        "columns": {"id": {"name": "id", "data_type": None, "description": "The key."}},
        "tags": [],
    }


def _relation(node):
    return f"shop.{node['schema']}.{node['name']}"


def _table(columns):
    listed = {c: {"name": c, "type": "integer", "index": n} for n, c in enumerate(columns)}
    return {"metadata": {"type": "BASE TABLE", "comment": None}, "columns": listed, "stats": {}}


def _result(key, status, at):
    timing = {"name": "execute", "started_at": at.isoformat(), "completed_at": at.isoformat()}
    failure = {"failures": 7, "message": "Got 7 results, configured to fail if != 0"}
    result = {"unique_id": key, "status": status, "timing": [timing]}
    return result | (failure if status == "fail" else {})

"""Expands company.yml into metadata records."""

from collections.abc import Iterator
from datetime import datetime

from core.catalog.sample import aspects
from core.catalog.sample.aspects import STAMP, Json, dataset_urn, field_urn, named, proposals, slug
from core.catalog.sample.history import History

_PROPERTIES = {
    "sla": ("larkspur.freshnessSla", "Freshness SLA", "string"),
    "quality": ("larkspur.qualityScore", "Quality Score", "number"),
    "escalation": ("larkspur.escalationContact", "Escalation Contact", "urn"),
}


class Company:
    def __init__(self, data: Json) -> None:
        self._data = data
        self._history = History(data["now"], data["figures"])
        self._tables: dict[str, Json] = {}  # by `schema.name`
        for key, table in data["tables"].items():
            platform, path = key.split(":")
            urn = dataset_urn("snowflake" if platform == "dbt" else platform, path)
            self._tables[path.partition(".")[2]] = {
                **table,
                "platform": platform,
                "path": path,
                "name": path.rpartition(".")[2],
                "urn": urn,
            }

    def records(self) -> Iterator[Json]:
        yield from self._people()
        yield from self._vocabulary()
        for table in self._tables.values():
            yield from self._model(table) if table["platform"] == "dbt" else self._source(table)
            yield from self._activity(table)
        for name, pipeline in self._data["pipelines"].items():
            yield from self._pipeline(name, pipeline)
        for title, dashboard in self._data["dashboards"].items():
            yield from self._dashboard(title, dashboard)
        yield from self._knowledge()

    def rerun(self, name: str, at: datetime) -> Iterator[Json]:
        history = History(at, self._data["figures"], events=1)
        if table := self._tables.get(name):
            is_model = table["platform"] == "dbt"
            yield from history.rerun(table, dataset_urn("dbt", table["path"]) if is_model else "")
            return
        [dag] = (dag for dag, each in self._data["pipelines"].items() if name in each["jobs"])
        job = f"urn:li:dataJob:(urn:li:dataFlow:(airflow,{dag},prod),{name})"
        yield from history.runs(job, name, [0, 24], failed=0)

    def _people(self) -> Iterator[Json]:
        for team, name in self._data["teams"].items():
            info = {"displayName": name, "email": f"{team}@example.com"}
            yield from proposals(
                self._owner(team), corpGroupInfo={**info, "admins": [], "members": [], "groups": []}
            )
        for user, (name, title, team) in self._data["people"].items():
            info = {"displayName": name, "fullName": name, "email": f"{user}@example.com"}
            yield from proposals(
                self._owner(user),
                corpUserInfo={**info, "title": title, "active": True},
                groupMembership={"groups": [self._owner(team)]},
            )

    def _vocabulary(self) -> Iterator[Json]:
        for name, about in self._data["domains"].items():
            info = {"name": name, "description": about}
            yield from proposals(named("domain", name), domainProperties=info)
        for name, about in self._data["tags"].items():
            info = {"name": name, "description": about}
            yield from proposals(f"urn:li:tag:{name}", tagProperties=info)
        for name, about in self._data["terms"].items():
            info = {"name": name, "definition": about, "termSource": "INTERNAL"}
            yield from proposals(named("glossaryTerm", name), glossaryTermInfo=info)
        for name, label, kind in _PROPERTIES.values():
            definition = {
                "qualifiedName": name,
                "displayName": label,
                "valueType": f"urn:li:dataType:datahub.{kind}",
                "entityTypes": ["urn:li:entityType:datahub.dataset"],
            }
            yield from proposals(f"urn:li:structuredProperty:{name}", propertyDefinition=definition)

    def _owner(self, name: str) -> str:
        return f"urn:li:{'corpGroup' if name in self._data['teams'] else 'corpuser'}:{name}"

    def _labels(self, names: list[str]) -> Json:
        tags = [{"tag": f"urn:li:tag:{name}"} for name in names if name in self._data["tags"]]
        terms = [{"urn": named("glossaryTerm", n)} for n in names if n in self._data["terms"]]
        return ({"globalTags": {"tags": tags}} if tags else {}) | (
            {"glossaryTerms": {"terms": terms, "auditStamp": STAMP}} if terms else {}
        )

    def _governance(self, urn: str, asset: Json) -> Iterator[Json]:
        owners = [
            {"owner": self._owner(name), "type": "TECHNICAL_OWNER"}
            for name in asset.get("owners", ())
        ]
        properties = [
            {
                "propertyUrn": f"urn:li:structuredProperty:{_PROPERTIES[key][0]}",
                "values": [self._property_value(_PROPERTIES[key][2], value)],
            }
            for key, value in asset.get("properties", {}).items()
        ]
        note = asset.get("deprecated")
        yield from proposals(
            urn,
            status={"removed": False},
            ownership={"owners": owners, "lastModified": STAMP} if owners else None,
            domains={"domains": [named("domain", asset["domain"])]} if "domain" in asset else None,
            structuredProperties={"properties": properties} if properties else None,
            deprecation=note and {"deprecated": True, "note": note, "actor": STAMP["actor"]},
            **self._labels(asset.get("labels", [])),
        )

    def _property_value(self, kind: str, value: str) -> Json:
        if kind == "number":
            return {"double": float(value)}
        return {"string": self._owner(value) if kind == "urn" else value}

    def _field(self, name: str, documented: bool = True, is_key: bool = False) -> Json:
        native, about, *labels = self._data["columns"][name]
        return {
            "fieldPath": name,
            "type": aspects.field_type(native),
            "nativeDataType": native.upper(),
            "nullable": not is_key,
            "isPartOfKey": is_key,
            **({"description": about, **self._labels(labels)} if documented and about else {}),
        }

    def _dataset(
        self, urn: str, table: Json, subtype: str, documented: bool, **more: Json
    ) -> Iterator[Json]:
        properties = {"name": table["name"], "qualifiedName": table["path"], **more}
        if documented and "about" in table:
            properties["description"] = table["about"]
        platform = urn.partition("(")[2].partition(",")[0]
        yield from proposals(
            urn,
            datasetProperties=properties,
            dataPlatformInstance={"platform": platform},
            subTypes={"typeNames": [subtype]},
            schemaMetadata={
                "schemaName": table["path"],
                "platform": platform,
                "version": 0,
                "hash": "",
                "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
                "fields": [
                    self._field(name, documented, is_key=index == 0)
                    for index, name in enumerate(table["columns"])
                ],
            },
        )

    def _source(self, table: Json) -> Iterator[Json]:
        subtype = "Topic" if table["platform"] == "kafka" else "Table"
        yield from self._dataset(table["urn"], table, subtype, documented=True)
        yield from self._governance(table["urn"], table)
        yield from self._history.checks(table["urn"], table["name"], table)
        if "fresh_within" in table:
            yield from self._history.freshness(table)

    def _model(self, table: Json) -> Iterator[Json]:
        """As the connectors split it: words and tests on dbt, data on the warehouse."""
        model, built = dataset_urn("dbt", table["path"]), table["urn"]
        is_view = "written" not in table
        parents = [self._tables[name] for name in table["from"]]
        edges = []
        for column in table["columns"]:
            sources = [
                next(field_urn(p["urn"], name) for p in parents if name in p["columns"])
                for name in table.get("derived", {}).get(column, [column])
            ]
            edges.append(aspects.column_edge(sources, field_urn(model, column)))
        sql = table.get("sql", "").strip()
        view = {"materialized": not is_view, "viewLogic": sql, "viewLanguage": "SQL"}
        node = {
            "dbt_unique_id": f"model.larkspur.{table['name']}",
            "materialization": "view" if is_view else "table",
        }
        yield from self._dataset(model, table, "Model", documented=True, customProperties=node)
        yield from self._governance(model, table)
        yield from self._history.checks(model, table["name"], table)
        yield from proposals(
            model,
            siblings={"siblings": [built], "primary": True},
            upstreamLineage=aspects.lineage((p["urn"] for p in parents), "TRANSFORMED", edges),
        )
        if sql:
            yield from self._history.definitions(model, view, table.get("edited"))
        if not is_view:
            yield from self._history.builds(model, table)
        yield from self._dataset(built, table, "View" if is_view else "Table", documented=False)
        copies = aspects.copied_columns(model, built, table["columns"])
        yield from proposals(
            built,
            siblings={"siblings": [model], "primary": False},
            upstreamLineage=aspects.lineage([model], "COPY", copies),
            viewProperties=view if is_view else None,
        )

    def _activity(self, table: Json) -> Iterator[Json]:
        urn = table["urn"]
        yield from self._history.writes(urn, table)
        if "queries" in table:
            for bucket, count in self._history.daily_usage(table["queries"]):
                usage = {**bucket, "totalSqlQueries": count}
                yield from proposals(urn, datasetUsageStatistics=usage)
        for name, sql in table.get("examples", {}).items():
            yield from proposals(
                named("query", name),
                queryProperties={
                    "name": name,
                    "statement": {"value": sql.strip(), "language": "SQL"},
                    "source": "MANUAL",
                    "created": STAMP,
                    "lastModified": STAMP,
                },
                querySubjects={"subjects": [{"entity": urn}]},
            )

    def _pipeline(self, name: str, pipeline: Json) -> Iterator[Json]:
        flow = f"urn:li:dataFlow:(airflow,{name},prod)"
        url = f"https://airflow.example.com/dags/{name}"
        info = {"name": name, "description": pipeline["about"], "externalUrl": url}
        yield from proposals(flow, dataFlowInfo=info)
        yield from self._governance(flow, pipeline)
        for task, job in pipeline["jobs"].items():
            urn = f"urn:li:dataJob:({flow},{task})"
            source, target = self._tables[job["from"]], self._tables[job["to"]]
            yield from proposals(
                urn,
                dataJobInfo={
                    "name": task,
                    "description": f"Copies {source['path']} to {target['path']}.",
                    "type": {"string": "COMMAND"},
                    "flowUrn": flow,
                    "externalUrl": f"{url}/tasks/{task}",
                },
                dataJobInputOutput={
                    "inputDatasets": [source["urn"]],
                    "outputDatasets": [target["urn"]],
                    "fineGrainedLineages": aspects.copied_columns(
                        source["urn"], target["urn"], target["columns"]
                    ),
                },
            )
            yield from self._governance(urn, pipeline)
            yield from self._history.runs(urn, task, pipeline["ran"], job.get("failed", 0))

    def _dashboard(self, title: str, dashboard: Json) -> Iterator[Json]:
        def info(name: str, about: str) -> Json:
            return {
                "title": name,
                "description": about,
                "externalUrl": f"https://looker.example.com/{slug(name)}",
                "lastModified": {"created": STAMP, "lastModified": STAMP},
            }

        charts = {name: f"urn:li:chart:(looker,{slug(name)})" for name in dashboard["charts"]}
        for name, (source, *columns) in dashboard["charts"].items():
            table = self._tables[source]["urn"]
            fields = [
                {"schemaFieldUrn": field_urn(table, column), "schemaField": self._field(column)}
                for column in columns
            ]
            yield from proposals(
                charts[name],
                chartInfo={**info(name, f"A tile of {title}."), "inputs": [{"string": table}]},
                inputFields={"fields": fields},
            )
            yield from self._governance(charts[name], {**dashboard, "labels": []})
        urn = f"urn:li:dashboard:(looker,{slug(title)})"
        yield from proposals(
            urn, dashboardInfo={**info(title, dashboard["about"]), "charts": [*charts.values()]}
        )
        yield from self._governance(urn, dashboard)
        for bucket, count in self._history.daily_usage(dashboard["views"]):
            yield from proposals(urn, dashboardUsageStatistics={**bucket, "viewsCount": count})

    def _knowledge(self) -> Iterator[Json]:
        stamp = self._history.stamp
        for name, product in self._data["products"].items():
            urn = named("dataProduct", name)
            assets = [{"destinationUrn": self._tables[a]["urn"]} for a in product["assets"]]
            info = {"name": name, "description": product["about"], "assets": assets}
            yield from proposals(urn, dataProductProperties=info)
            yield from self._governance(urn, product)
        for title, (table, opened, resolved) in self._data["resolved_incidents"].items():
            incident = {
                "type": "OPERATIONAL",
                "title": title,
                "entities": [self._tables[table]["urn"]],
                "status": {"state": "RESOLVED", "lastUpdated": stamp(resolved)},
                "created": stamp(opened),
            }
            yield from proposals(named("incident", title), incidentInfo=incident)
        for title, document in self._data["documents"].items():
            contents = {
                "title": title,
                "status": {"state": "PUBLISHED"},
                "contents": {"text": document["text"].strip()},
                "relatedAssets": [{"asset": self._tables[a]["urn"]} for a in document["assets"]],
                "created": stamp(2000),
                "lastModified": stamp(700),
            }
            yield from proposals(named("document", title), documentInfo=contents)

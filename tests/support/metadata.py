"""Builders of DataHub metadata records. Each returns a list, to be spread into one catalogue:

RAW, ORDERS = dataset_urn("shop.raw.orders"), dataset_urn("shop.mart.orders")
make_catalog([
    *person("ana"),
    *dataset(RAW, columns=["id", "total"]),
    *dataset(ORDERS, upstreams=[RAW], owners=[user_urn("ana")]),
    *operations(RAW, daily(NOW - timedelta(days=2), 10)),
    *assertion(ORDERS, "not_null_id", [(NOW, "FAILURE")], column="id"),
])

Lineage passes only through entities that have a record of their own, as in DataHub.
"""

from datetime import timedelta
from hashlib import sha256

from core.domain.clock import to_millis
from core.domain.urns import id_of, key_of, platform_of


def dataset_urn(name, platform="snowflake", env="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{env})"


def job_urn(name, flow="nightly", platform="airflow"):
    return f"urn:li:dataJob:(urn:li:dataFlow:({platform},{flow},PROD),{name})"


def dashboard_urn(name, platform="looker"):
    return f"urn:li:dashboard:({platform},{name})"


def chart_urn(name, platform="looker"):
    return f"urn:li:chart:({platform},{name})"


def user_urn(name):
    return f"urn:li:corpuser:{name}"


def group_urn(name):
    return f"urn:li:corpGroup:{name}"


def field_urn(urn, column):
    return f"urn:li:schemaField:({urn},{column})"


def daily(last, count, every=timedelta(days=1)):
    """`count` moments that end at `last`, oldest first."""
    return [last - every * back for back in reversed(range(count))]


def record(urn, aspect, value, change="UPSERT"):
    """Any aspect; with `change="PATCH"`, `value` is the list of steps."""
    envelope = {"entityType": urn.split(":")[2], "entityUrn": urn, "changeType": change}
    return [envelope | {"aspectName": aspect, "aspect": {"json": value}}]


def dataset(urn, *, name=None, description="", columns=(), upstreams=(), modified=None, **labels):
    """Its name is the id's last part unless given. For `labels`, see `labelled`."""
    properties = {"name": name or id_of(urn).rpartition(".")[2], "description": description}
    if modified:
        properties["lastModified"] = _stamp(modified)
    return [
        *record(urn, "datasetProperties", properties),
        *(schema(urn, columns) if columns else ()),
        *(lineage(urn, upstreams) if upstreams else ()),
        *labelled(urn, **labels),
    ]


def labelled(urn, *, owners=(), tags=(), terms=(), domain=None, subtype=None):
    """All are URNs, except that a tag or term may be a bare name."""
    records = ownership(urn, owners) if owners else []
    if tags:
        records += record(urn, "globalTags", {"tags": [{"tag": _urn("tag", t)} for t in tags]})
    if terms:
        listed = [{"urn": _urn("glossaryTerm", term)} for term in terms]
        records += record(urn, "glossaryTerms", {"terms": listed, "auditStamp": _stamp()})
    if domain:
        records += record(urn, "domains", {"domains": [_urn("domain", domain)]})
    if subtype:
        records += record(urn, "subTypes", {"typeNames": [subtype]})
    return records


def schema(urn, columns, at=None):
    """A column is a name, `(name, type)` or `(name, type, description)`."""
    fields = [_field(*([column] if isinstance(column, str) else column)) for column in columns]
    value = {
        "schemaName": id_of(urn),
        "platform": f"urn:li:dataPlatform:{platform_of(urn)}",
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "lastModified": _stamp(at),
        "fields": fields,
    }
    return record(urn, "schemaMetadata", value)


def lineage(urn, upstreams, columns=()):
    """Replaces its upstreams. `columns` holds `(upstream URN, upstream column, own column)`."""
    value = {
        "upstreams": [{"dataset": up, "type": "TRANSFORMED"} for up in upstreams],
        "fineGrainedLineages": [
            {
                "upstreamType": "FIELD_SET",
                "upstreams": [field_urn(upstream, source)],
                "downstreamType": "FIELD",
                "downstreams": [field_urn(urn, column)],
            }
            for upstream, source, column in columns
        ],
    }
    return record(urn, "upstreamLineage", value)


def siblings(primary, secondary):
    return [
        *record(primary, "siblings", {"siblings": [secondary], "primary": True}),
        *record(secondary, "siblings", {"siblings": [primary], "primary": False}),
    ]


def ownership(urn, owners, role="TECHNICAL_OWNER"):
    return record(urn, "ownership", {"owners": [{"owner": o, "type": role} for o in owners]})


def person(username, name=None, email=None, groups=()):
    """At `user_urn(username)`, with the email `<username>@example.com` unless given."""
    email = f"{username}@example.com" if email is None else email
    info = {"active": True, "displayName": name or username.title(), "email": email}
    member = record(user_urn(username), "groupMembership", {"groups": list(groups)})
    return record(user_urn(username), "corpUserInfo", info) + (member if groups else [])


def group(key, name=None, email=""):
    info = {"displayName": name or key, "email": email, "admins": [], "members": [], "groups": []}
    return record(group_urn(key), "corpGroupInfo", info)


def term(name, definition=""):
    info = {"name": name, "definition": definition, "termSource": "INTERNAL"}
    return record(_urn("glossaryTerm", name), "glossaryTermInfo", info)


def properties(urn, values):
    """Structured properties, such as `{"acme.freshnessSla": "Daily"}`, with their definitions."""
    records, assigned = [], []
    for name, value in values.items():
        defined, text = f"urn:li:structuredProperty:{name}", isinstance(value, str)
        definition = {
            "qualifiedName": name,
            "valueType": f"urn:li:dataType:datahub.{'string' if text else 'number'}",
            "entityTypes": ["urn:li:entityType:datahub.dataset"],
        }
        records += record(defined, "propertyDefinition", definition)
        assigned.append(
            {"propertyUrn": defined, "values": [{"string" if text else "double": value}]}
        )
    return records + record(urn, "structuredProperties", {"properties": assigned})


def deprecated(urn, note=""):
    return record(urn, "deprecation", {"deprecated": True, "note": note, "actor": user_urn("etl")})


def removed(urn, removed=True):
    return record(urn, "status", {"removed": removed})


def operations(urn, moments, type="INSERT", rows=None):
    counted = {} if rows is None else {"numAffectedRows": rows}
    return [
        _event(
            urn, "operation", at, lastUpdatedTimestamp=to_millis(at), operationType=type, **counted
        )
        for at in moments
    ]


def profiles(urn, counts):
    """`counts` holds `(moment, rows)`."""
    return [_event(urn, "datasetProfile", at, rowCount=rows) for at, rows in counts]


def usage(urn, at, queries, users=1):
    day = {"unit": "DAY", "multiple": 1}
    figures = {"totalSqlQueries": queries, "uniqueUserCount": users, "eventGranularity": day}
    return [_event(urn, "datasetUsageStatistics", at, **figures)]


def assertion(urn, name, results=(), column=None, type="DATASET"):
    """`results` holds `(moment, "SUCCESS" | "FAILURE" | "ERROR")`. A repeat adds results."""
    check = f"urn:li:assertion:{_digest(urn, name)}"
    target = {
        "dataset": urn,
        "scope": "DATASET_COLUMN" if column else "DATASET_ROWS",
        "fields": [field_urn(urn, column)] if column else [],
        "operator": "_NATIVE_",
        "nativeType": name,
    }
    info = {"type": type, "description": name, "datasetAssertion": target}
    run = {"assertionUrn": check, "asserteeUrn": urn, "status": "COMPLETE"}
    return record(check, "assertionInfo", info) + [
        _event(check, "assertionRunEvent", at, runId=str(at), result={"type": status}, **run)
        for at, status in results
    ]


def job(urn, *, inputs=(), outputs=(), description="", **labels):
    flow = key_of(urn)[0]
    info = {"name": id_of(urn), "type": {"string": "COMMAND"}, "description": description}
    io = {"inputDatasets": list(inputs), "outputDatasets": list(outputs)}
    return [
        *record(flow, "dataFlowInfo", {"name": id_of(flow)}),
        *record(urn, "dataJobInfo", info),
        *record(urn, "dataJobInputOutput", io),
        *labelled(urn, **labels),
    ]


def runs(urn, results):
    """`results` holds `(moment, status)`: SUCCESS, FAILURE, SKIPPED, UP_FOR_RETRY or STARTED."""
    records = []
    for at, status in results:
        run = f"urn:li:dataProcessInstance:{_digest(urn, at)}"
        ended = {"status": "COMPLETE", "result": {"type": status, "nativeResultType": "airflow"}}
        state = {"status": status} if status == "STARTED" else ended
        parent = {"parentTemplate": urn, "upstreamInstances": []}
        records += [
            *record(run, "dataProcessInstanceProperties", {"name": str(at), "created": _stamp(at)}),
            *record(run, "dataProcessInstanceRelationships", parent),
            _event(run, "dataProcessInstanceRunEvent", at, **state),
        ]
    return records


def incident(urn, title, opened, resolved=None, description="", type="OPERATIONAL"):
    """On the asset `urn`; active unless `resolved` is a moment."""
    status = {
        "state": "RESOLVED" if resolved else "ACTIVE",
        "lastUpdated": _stamp(resolved or opened),
    }
    info = {"type": type, "title": title, "description": description, "entities": [urn]}
    info |= {"status": status, "created": _stamp(opened)}
    return record(f"urn:li:incident:{_digest(urn, title)}", "incidentInfo", info)


def dashboard(urn, *, title=None, description="", datasets=(), charts=(), **labels):
    info = _visual(urn, title, description) | {"datasets": list(datasets), "charts": list(charts)}
    return record(urn, "dashboardInfo", info) + labelled(urn, **labels)


def chart(urn, *, title=None, description="", inputs=(), **labels):
    info = _visual(urn, title, description) | {"inputs": [{"string": each} for each in inputs]}
    return record(urn, "chartInfo", info) + labelled(urn, **labels)


def document(key, title, text, related=(), published=True):
    info = {
        "title": title,
        "contents": {"text": text},
        "status": {"state": "PUBLISHED" if published else "UNPUBLISHED"},
        "relatedAssets": [{"asset": asset} for asset in related],
        "created": _stamp(),
        "lastModified": _stamp(),
    }
    return record(_urn("document", key), "documentInfo", info)


def _visual(urn, title, description):
    stamps = {"created": _stamp(), "lastModified": _stamp()}
    return {"title": title or id_of(urn), "description": description, "lastModified": stamps}


def _field(name, type="VARCHAR", description=""):
    shape = {"type": {"com.linkedin.schema.StringType": {}}}
    return {"fieldPath": name, "nativeDataType": type, "description": description, "type": shape}


def _event(urn, aspect, at, **fields):
    return record(urn, aspect, {"timestampMillis": to_millis(at), **fields})[0]


def _stamp(at=None):
    return {"time": to_millis(at) if at else 0, "actor": user_urn("etl")}


def _urn(kind, name):
    return name if name.startswith("urn:li:") else f"urn:li:{kind}:{name}"


def _digest(*parts):
    return sha256(repr(parts).encode()).hexdigest()[:32]

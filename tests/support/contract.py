"""The small company that the Catalog contract suite loads into each backend."""

from datetime import UTC, datetime

from core.domain.urns import key_of
from tests.support import metadata as m

NOW = datetime(2026, 9, 15, 3, tzinfo=UTC)

# Every name has `myc` in it, so that nothing on a real server is matched or overwritten.
RAW, ORDERS, GONE, UNKNOWN = (
    m.dataset_urn(f"myc.shop.myc_{name}") for name in ("raw", "orders", "gone", "unknown")
)
MODEL = m.dataset_urn("myc.shop.myc_orders", "dbt")
JOB, CHART, BOARD = m.job_urn("myc_load", "myc"), m.chart_urn("myc"), m.dashboard_urn("myc")
FLOW = key_of(JOB)[0]
ADA, TEAM = m.user_urn("myc_ada"), m.group_urn("myc_team")
TAG, NEW_TAG, TERM = "urn:li:tag:myc_gold", "urn:li:tag:myc_new", "urn:li:glossaryTerm:myc_net"
DOMAIN, PRODUCT = "urn:li:domain:myc", "urn:li:dataProduct:myc"
CONTAINER = "urn:li:container:myc"
ML_MODEL = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,myc_churn,PROD)"
DOCUMENT, INCIDENT = "urn:li:document:myc-report", "urn:li:incident:myc-outage"
NESTED = "[version=2.0].[type=struct].myc_payer.[type=string].myc_city"
CREATED = (DOCUMENT, INCIDENT, NEW_TAG, "urn:li:structuredProperty:myc.heat")
AWKWARD = 'A "quoted" } { $x \\ line\nwith <b>markup</b> and 表'


def records():
    columns = [("myc_id", "INT", "The key."), "myc_total", NESTED]
    product = {"name": "Myc Orders", "assets": [{"destinationUrn": ORDERS}]}
    return [
        *m.group("myc_team", "Myc Team"),
        *m.person("myc_ada", "Myc Ada", groups=[TEAM]),
        *m.term("myc_net", "After refunds."),
        *m.record(TAG, "tagProperties", {"name": "myc_gold"}),
        *m.record(DOMAIN, "domainProperties", {"name": "Myc Sales"}),
        *m.record(CONTAINER, "containerProperties", {"name": "myc_shop"}),
        *m.record(ML_MODEL, "mlModelProperties", {"name": "myc_churn"}),
        *m.dataset(RAW, columns=["myc_cents"], description="Mycological samples, unwashed."),
        *m.dataset(GONE),
        *m.removed(GONE),
        *m.dataset(MODEL, description="One row an order."),
        *m.lineage(MODEL, [RAW, GONE], [(RAW, "myc_cents", "myc_total")]),
        *m.dataset(
            ORDERS,
            columns=columns,
            upstreams=[MODEL],
            modified=NOW,
            owners=[ADA, TEAM],
            tags=[TAG],
            terms=[TERM],
            domain=DOMAIN,
        ),
        *m.record(ORDERS, "container", {"container": CONTAINER}),
        *m.record(PRODUCT, "dataProductProperties", product),
        *m.properties(ORDERS, {"myc.sla": "Daily", "myc.score": 0.5}),
        *m.deprecated(RAW, "Use orders."),
        *m.siblings(MODEL, ORDERS),
        *m.job(JOB, outputs=[RAW]),
        *m.chart(CHART, title="Myc Chart", inputs=[ORDERS]),
        *m.dashboard(BOARD, title="Myc Board", charts=[CHART]),
    ]

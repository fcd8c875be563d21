# Alerts over the sample catalogue, model-written. Each is a Slack message, or its text alone.
# fails: what a watched channel reports on. about: no failure, but what a mention investigates.
# With neither, it is about nothing in the catalogue.

# One failure
- {fails: [daily_revenue], text: ":rotating_light: Freshness SLA breached for `LARKSPUR.MARTS.DAILY_REVENUE`. Last update 51h ago"}
- {fails: [daily_revenue], text: "daily_revenue: the 06:00 deadline has passed and the table has not landed"}
- {fails: [load_payments], text: "Task load_payments in DAG nightly_ingest failed: host replica.internal could not be resolved"}
- {fails: [raw.payments], text: "Re-opened: raw.payments is stale (previously resolved on 2 March)"}
- {fails: [dim_riders], text: "Checks on dim_riders: 11 passed, 1 failed"}
- {fails: [dim_riders], text: "Scan completed with errors\nDataset: dim_riders\nPassed: 11\nFailed: 1"}
- {fails: [station_availability], text: "Unresolved for 2 hours: row count of marts.station_availability is 93% below its forecast"}
- {fails: [fleet_health], text: "fleet_health refreshed with 1,240 rows, fewer than the 9,100 expected"}
- {fails: [raw.dock_events], text: "Load of raw.dock_events succeeded but wrote 0 rows"}
- {fails: [promo_redemptions], text: "46 nulls found in marketing.promo_redemptions.rider_id"}
- {fails: [daily_revenue], text: "ALARM: \"daily_revenue-freshness\" in EU (Ireland)\nState changed from OK to ALARM. Threshold Crossed"}
- {fails: [daily_revenue], text: "[FIRING:1] TableStale (table=daily_revenue namespace=monitoring pod=sql-exporter-0)"}
- {fails: [raw.payments], text: "Freshness check failed: payments has had no new rows for 54 hours"}
- {fails: [raw.riders], text: "Schema change detected in larkspur.raw.riders\nColumn plan_code was dropped\nDownstream: dim_riders, rider_retention, Subscriber Growth"}
- {fails: [rider_retention], text: '{"check": "not_null", "table": "marts.rider_retention", "status": "failed", "failures": 144}'}
- {fails: [revenue-overview], text: "Scheduled delivery of dashboard \"Revenue Overview\" failed: query timed out"}
- {fails: [dispatch-board], text: "Extract refresh failed for Dispatch Board"}
- {fails: [nightly_ingest], text: "Flow run `nightly_ingest/brave-heron` crashed"}
- {fails: [land_dock_events], text: "*Airflow* :x:\n*dag_id:* dock_telemetry\n*task_id:* land_dock_events\n*try_number:* 3 of 3\n*state:* failed"}
- {fails: [daily_revenue], text: "Task failed\nDAG: dbt_nightly\nTask: marts.daily_revenue.run"}
- {fails: [fct_payments], text: "SQLMesh: audit 'not_null' failed for model \"larkspur\".\"marts\".\"fct_payments\""}
- {fails: [dock_heartbeats], text: "Consumer group wh-sink is 4.1M messages behind on topic fleet.telemetry.dock_heartbeats"}
- {fails: [daily_revenue], text: "P1 daily_revenue is stale. Mark as resolved when the load has succeeded."}
- {fails: [dim_riders], text: "Assertion on dim_riders went from passing to failing"}
- {fails: [raw.payments], text: "Snowpipe LARKSPUR.RAW.PAYMENTS_PIPE: load failed\nTable: LARKSPUR.RAW.PAYMENTS\nError: Number of columns in file does not match"}
- {fails: [daily_revenue], text: "Compilation failed in models/marts/daily_revenue.sql"}
- {fails: [station_availability], text: "Warn: [Data] station_availability volume is low"}
- {fails: [daily_revenue], text: "Last successful build of daily_revenue was 51 hours ago, past its 26h SLA"}
- {fails: [daily_revenue], text: "Incident #88 opened: daily_revenue totals\nStatus: Investigating\nSeverity: Major"}
- {fails: [raw.payments], text: "*Connector:* app_postgres\n*Schema:* raw\n*Table:* payments\n*Status:* Broken"}
- {fails: [dim_riders], text: "[FIRING:1] Tests passed ratio below 100% (dim_riders)"}
- {fails: [fleet_health], text: "Metaplane: Row count for marts.fleet_health is 1,240, outside the expected range of 8,900 to 9,300. Mark as normal | Resolve"}
- {fails: [load_payments], text: "Databricks job nightly_ingest: run 771 FAILED\nFailed task: load_payments"}
- {fails: [daily_revenue], text: "The earlier incident was resolved, but daily_revenue is stale again"}
- {fails: [daily_revenue], text: "Model daily_revenue did not complete successfully"}
- fails: [fleet_health]
  attachments: [{color: "#d00000", title: marts.fleet_health, text: "Row count 1,240"}]
- fails: [daily_revenue]
  text: "Details below"
  files: [{mode: email, subject: "Action required", plain_text: "Hello,\n\nThe scheduled query that writes marts.daily_revenue has failed.\n\nThanks"}]

# Digests
- {fails: [daily_revenue, dim_riders], text: "Morning checks\n:white_check_mark: fct_trips\n:x: daily_revenue\n:white_check_mark: dim_stations\n:x: dim_riders"}
- {fails: [daily_revenue, dim_riders], text: "fct_trips ✅ daily_revenue ❌ dim_stations ✅ dim_riders ❌"}
- {fails: [daily_revenue, dim_riders], text: "✅ fct_trips ❌ daily_revenue ✅ dim_stations ❌ dim_riders"}
- {fails: [daily_revenue, fleet_health], text: "Passed: fct_trips, dim_stations. Failed: daily_revenue, fleet_health"}
- {fails: [daily_revenue], text: "fct_trips passed, dim_stations passed and daily_revenue failed"}
- {fails: [daily_revenue, fct_payments], text: "*Resolved (1)*\n• fct_trips: volume anomaly\n\n*Open (2)*\n• daily_revenue: late by 25h\n• fct_payments: late by 26h"}
- {fails: [daily_revenue, fct_payments], text: "Resolved: fct_trips\nStill failing: daily_revenue, fct_payments"}
- {fails: [rider_retention, station_availability], text: "```table                 | status\nfct_trips             | PASS\nrider_retention       | FAIL\nstation_availability  | WARN\nrebalancing_plan      | SKIP```"}
- {fails: [dim_riders], text: "Table: fct_trips\nStatus: passed\nTable: dim_riders\nStatus: failed\nTable: dim_stations\nStatus: passed"}
- {fails: [dim_riders], text: "Status: failed\nTable: dim_riders\nStatus: passed\nTable: dim_stations"}
- {fails: [dim_riders], text: "fct_trips\n  row_count > 0 [PASSED]\ndim_riders\n  row_count > 0 [PASSED]\n  missing_count(plan_code) = 0 [FAILED]\ndim_stations\n  duplicate_count(station_id) = 0 [PASSED]"}
- {fails: [load_payments], text: "DAG nightly_ingest finished\nload_trips: success\nload_riders: success\nload_payments: failed\nload_bikes: success"}
- {fails: [daily_revenue, rider_retention, fleet_health], text: "3 models failed: daily_revenue, rider_retention and fleet_health"}
- {fails: [daily_revenue, dim_riders], text: "Run failed\n*Failed models:*\n• daily_revenue\n*Failed tests:*\n• not_null_dim_riders_plan_code\n*Skipped:*\n• rider_retention"}
- {fails: [raw.payments], text: "Source freshness\nraw.trips: fresh (6h)\nraw.payments: stale (54h)\nraw.riders: fresh (6h)"}
- {fails: [raw.payments, raw.dock_events], text: "Sync partially succeeded\n- raw.trips: 18,400 rows loaded\n- raw.payments: permission denied\n- raw.dock_events: timed out"}
- {fails: [station_availability], text: "Volume anomaly on marts.station_availability\n*Impacted assets*\n• marts.rebalancing_plan\n• Dispatch Board"}
- {fails: [fct_payments], text: "fct_payments failed; daily_revenue was skipped"}
- {fails: [daily_revenue], text: "Daily report: 2 of 3 healthy\nfct_trips\n✅ Passed\ndaily_revenue\n❌ Failed\ndim_stations\n✅ Passed"}
- {fails: [dim_riders, rider_retention], text: "Data quality: 2 failing, 2 passing\n*Failing*\ndim_riders\nrider_retention\n*Passing*\nfct_trips\ndim_stations"}
- fails: [daily_revenue]
  text: "Nightly checks: 1 of 2 failed"
  attachments: [{color: good, title: fct_trips, text: "4h"}, {color: danger, title: daily_revenue, text: "51h"}]
- fails: [dim_riders]
  blocks:
    - {type: header, text: {type: plain_text, text: Validation results}}
    - {type: section, fields: [{type: mrkdwn, text: "*Asset*\nfct_trips"}, {type: mrkdwn, text: "*Result*\nSuccess"}]}
    - {type: section, fields: [{type: mrkdwn, text: "*Asset*\ndim_riders"}, {type: mrkdwn, text: "*Result*\nFailure"}]}
    - {type: section, fields: [{type: mrkdwn, text: "*Asset*\ndim_stations"}, {type: mrkdwn, text: "*Result*\nSuccess"}]}
- fails: [daily_revenue]
  blocks:
    - type: table
      rows:
        - [{type: raw_text, text: Status}, {type: raw_text, text: Model}]
        - [{type: raw_text, text: error}, {type: raw_text, text: daily_revenue}]
        - [{type: raw_text, text: success}, {type: raw_text, text: fct_trips}]
- fails: [fleet_health]
  blocks:
    - type: rich_text
      elements:
        - type: rich_text_list
          elements:
            - {type: rich_text_section, elements: [{type: emoji, name: large_green_circle}, {type: text, text: " fct_trips"}]}
            - {type: rich_text_section, elements: [{type: emoji, name: red_circle}, {type: text, text: " fleet_health"}]}

# No failure
- {about: [daily_revenue], text: "Recovered: daily_revenue is stale\nError: no rows since Sunday\nSeverity: critical"}
- {about: [daily_revenue], text: "#4411 daily_revenue has not updated for 50 hours\nStatus: Resolved"}
- {about: [daily_revenue], text: "#4411 daily_revenue has not updated for 50 hours\n\nAcknowledged by Ines Carvalho"}
- {about: [daily_revenue], text: "Ines Carvalho acknowledged alert #12 \"daily_revenue freshness failed\""}
- {about: [daily_revenue], text: "Closed: [P1] daily_revenue freshness check failed"}
- {about: [daily_revenue], text: "OK: \"daily_revenue-freshness\" in EU (Ireland)\nState changed from ALARM to OK"}
- {about: [daily_revenue], text: "daily_revenue is no longer stale"}
- {about: [fct_trips], text: "Anomaly check on fct_trips passed: no anomalies, 0 errors"}
- {about: [fct_trips], text: "fct_trips built in 41s (17,900,000 rows)"}
- {about: [fct_trips], text: "Run succeeded\nModel: fct_trips\nErrors: 0\nWarnings: 0\nFailed tests: none"}
- {about: [load_trips], text: "Task load_trips succeeded after 2 failed attempts"}
- {about: [load_payments], text: "DAG: nightly_ingest\nTask: load_payments\nState: up_for_retry\nException: login refused"}
- {about: [nightly_ingest], text: "DAG nightly_ingest started. You will be told if it fails."}
- {about: [fct_trips], text: "Pull request opened by kenji\n#412 Fix failing uniqueness test on fct_trips"}
- {about: [raw.payments], text: "Scheduled maintenance on Saturday: raw.payments will be delayed by two hours"}
- {about: [dim_stations], text: "Schema change: column dock_type was added to marts.dim_stations"}
- {about: [dim_stations], text: "Dewi Santoso is now an owner of marts.dim_stations"}
- {about: [dim_riders], text: "Noor updated the description of dim_riders: \"Null where the sign-up failed\""}
- {about: [daily_revenue], text: "Test failed on marts.daily_revenue\nEnvironment: dev"}
- {about: [dim_riders], text: "Assertion on dim_riders went from failing to passing"}
- {about: [dim_riders], text: "Monitor created: alert when nulls in dim_riders exceed 1%"}
- {about: [fct_trips], text: "[TEST] Test notification: fct_trips freshness check failed"}
- {about: [fct_trips], text: ":white_check_mark: Incident resolved\n*Table*\nmarts.fct_trips\n*Title*\nTrips were duplicated and the unique test failed"}
- {about: [revenue-overview], text: "Your scheduled delivery of Revenue Overview is ready"}
- {about: [fct_trips], text: "Backfill of fct_trips finished; duplicates removed"}
- {about: [raw.trips], text: "Sync succeeded\nStream: raw.trips\nRecords loaded: 18,400\nRecords rejected: 0"}
- {about: [fct_trips], text: "Kenji created a Task\nDATA-12 Add a null check to fct_trips\nStatus: Open"}
- about: [daily_revenue]
  attachments: [{color: "#2eb886", title: "daily_revenue freshness above threshold", text: "Value is 2h"}]

# Not about data, or not in the catalogue
- {text: "[FIRING:2] HighErrorRate (service=payments severity=critical)\n5xx above 5% for payments"}
- {text: "Deployment `payments` in namespace `prod` failed its rollout"}
- {text: "DNS lookup for payments.larkspur.com failed"}
- {text: "TLS certificate for riders.larkspur.example expires in 3 days"}
- {text: "Pod dock-telemetry-5f7c was OOMKilled"}
- {text: "Deployment dock-telemetry has 0/3 replicas available"}
- {text: "TypeError: cannot read properties of undefined\napp/trips/views.py in list_trips\nProject: trips"}
- {text: "Stripe: 14 payments failed in the last hour"}
- {text: "Zendesk: SLA breached on 4 tickets"}
- {text: "Monitor is DOWN: Stations API (https://api.example.com/stations)"}
- {text: "Build failed on branch fix/daily_revenue in larkspur/web"}
- {text: "Triggered: p95 latency of GET /v1/trips is above 800 ms"}
- {text: "Triggered #77: Payments are failing at checkout\nService: Payments\nUrgency: High"}
- {text: "Disk is 91% full on host payments-db-1"}
- {text: "12 bikes reported stolen; riders are unable to unlock at 3 stations"}
- {text: "Lambda function load_riders_cache timed out"}
- {text: "Reminder: stand-up at 10 for the payments team"}
- {text: "Test failed on larkspur.marts.daily_revenue_v2"}
- {text: "Test failed on dbt_cloud_pr_412.daily_revenue"}
- {text: "Freshness check failed on marts.fct_refunds\nDownstream: daily_revenue"}
- {text: "Queue payments has 12,000 unacked messages"}
- {text: "CronJob payments failed: BackoffLimitExceeded"}
- {text: "[FIRING:1] TargetDown\n - job = payments\n - instance = 10.0.0.4:9100"}
- {text: "Warehouse TRANSFORM_WH has used 90% of its credit quota"}
- {text: "Synthetic check failed for `trips`: connection refused"}

# In the manner of particular tools
- fails: [daily_revenue]
  attachments: [{color: "#E01E5A", pretext: "New issue", title: "Bigeye: Hours since latest value alerting", fields: [{title: Source, value: Snowflake prod}, {title: Table, value: MARTS.DAILY_REVENUE}, {title: Column, value: DAY}, {title: Status, value: Triage}, {title: Last value, value: "51 (upper bound 26)"}]}]
- {fails: [station_availability], text: "Anomalo check for <https://an.example.com/t/1|larkspur.marts.station_availability>: *Data Volume*\nThere were only 12,200 rows yesterday. We expected at least 170,000."}
- {fails: [raw.payments], text: "[Alerting] Source freshness\nlarkspur.raw.payments age_hours=54"}
- {fails: [load_payments], text: "Airflow alert: <TaskInstance: nightly_ingest.load_payments scheduled__2026-03-10T02:00:00+00:00 [failed]>\nTry 3 out of 3\nException:\nFATAL: password authentication failed for user \"replica\"\nLog: Link\nHost: airflow-worker-0\nMark success: Link"}
- {fails: [load_payments], text: "SLA miss on DAG=nightly_ingest\nHere's a list of tasks that missed their SLAs:\nload_payments on 2026-03-10T02:00:00\nBlocking tasks:"}
- {fails: [dim_riders], text: ":warning: *Soda Cloud* | Check result: *warn*\n*Check:* Missing values in plan_code\n*Dataset:* DIM_RIDERS\n*Data source:* snowflake_prod\n*Owner:* noor@example.com"}
- {fails: [rider_retention], text: "[Opsgenie] #918: [P2] churn_rate is null for all cohorts in rider_retention\nPriority: P2\nResponders: Growth\nStatus: Open"}
- {about: [rider_retention], text: "Noor Haddad closed alert #918 \"[P2] churn_rate is null for all cohorts in rider_retention\""}
- {fails: [fleet_health], text: "Datafold: data diff found differences\n`marts.fleet_health`: 7,860 rows removed (86.4%)"}
- {fails: [daily_revenue], text: "Hightouch sync *Revenue to Sheets* failed\nModel: daily_revenue\nError: Query returned no rows"}
- {text: "Census sync *Contacts to Salesforce* failed\nError: REQUEST_LIMIT_EXCEEDED"}
- {fails: [daily_revenue, fct_payments], text: "Freshness policy violated for 2 assets\n• `marts / daily_revenue` is 25h overdue\n• `marts / fct_payments` is 26h overdue"}
- {fails: [daily_revenue], text: "Asset materialization failed: AssetKey(['marts', 'daily_revenue'])"}
- {about: [fct_trips], text: "Asset `marts/fct_trips` materialized"}
- {about: [nightly_ingest], text: "Flow run nightly-ingest/calm-fox entered state `Completed` at 02:31.\nState message: All states completed."}
- {fails: [nightly_ingest], text: "Flow run nightly-ingest/calm-fox observed in state `Late` at 02:31."}
- {fails: [public.riders], text: "Airbyte detected schema changes in connection App DB → Warehouse\nStream public.riders:\n  - field removed: plan_code\nThe connection has been paused."}
- {about: [public.trips], text: "Sync completed: App DB → Warehouse\n*Streams:* public.trips\n*Sync Summary:*\n18,400 record(s) extracted / 18,400 record(s) loaded"}
- {fails: [raw.payments], text: "Fivetran: Your connection app_db is delayed\nTable raw.payments was last synced 2 days ago"}
- {fails: [dock_events], text: "Sifflet :red_circle: Monitor *Volume - DOCK_EVENTS* is failing\nSeverity: High\nDataset: LARKSPUR.RAW.DOCK_EVENTS"}
- {about: [dock_events], text: "Sifflet :large_green_circle: Monitor *Volume - DOCK_EVENTS* is passing again\nSeverity: High\nDataset: LARKSPUR.RAW.DOCK_EVENTS"}
- {fails: [daily_revenue], text: "Re-Triggered: daily_revenue freshness > 26h on env:prod\nThis monitor will be resolved automatically when the table updates.\nNotified: @slack-data"}
- {fails: [daily_revenue], text: "No data: daily_revenue row count"}
- {about: [daily_revenue], text: "[Recovered on {table:daily_revenue}] Table is stale\nThe table has not been updated for more than 26 hours"}
- {fails: [daily_revenue], text: "[Triggered on {table:daily_revenue}] Table age\nIt previously recovered at 02:10"}
- {fails: [daily_revenue], text: "New Relic: Critical priority issue is active\ndaily_revenue age query result is > 26.0 for 5 minutes\n1 impacted entity: daily_revenue"}
- {about: [daily_revenue], text: "New Relic: Critical priority issue is closed\ndaily_revenue age query result is > 26.0 for 5 minutes"}
- {fails: [fct_payments], text: "incident.io INC-42: Finance numbers behind\n*Severity:* Minor\n*Status:* Fixing\n*Summary:* fct_payments hasn't loaded since Sunday"}
- {fails: [daily_revenue], text: "Snowflake task LARKSPUR.MARTS.REFRESH_DAILY_REVENUE failed: USER_TASK_FAILED"}
- {fails: [daily_revenue], text: "Dynamic table refresh failed\n{\"database\":\"LARKSPUR\",\"schema\":\"MARTS\",\"name\":\"DAILY_REVENUE\",\"state\":\"FAILED\"}"}
- {text: "Sentry: IntegrityError null value in column \"rider_id\" violates not-null constraint\nPOST /api/payments\nProject: backend | Environment: production"}
- {text: "[FIRING:1] PostgresTooManyConnections (app-db payments critical)\n94% of connections are in use"}
- {text: "[FIRING:1] KubeJobFailed\nJob payments/reconcile-2891 failed to complete."}
- {text: "ArgoCD: application stations sync failed\nSync Status: OutOfSync"}
- {text: "Argo CD: Sync of `trips` failed: one or more objects could not be applied"}
- {text: "RDS event: storage is low on instance riders (4% free)"}
- {text: "Statuspage: Stripe - Elevated errors on payments. We are investigating."}
- {text: "GitHub Actions: CI failed for larkspur/trips on main\nJob: test (3.11)"}
- {text: "Dependabot: 3 vulnerabilities found in payments"}
- {text: "Route53 health check failed for stations.internal"}
- {text: "Cloudflare: DNS record bikes was deleted"}
- {text: "Weekly digest: 1.2M trips, 14k new riders, 96 open tickets"}
- {text: "Snowflake: 3 failed login attempts for user PAYMENTS_SVC"}
- {text: "Datadog Triggered: Error rate is high on service:dock_telemetry,env:prod"}
- {text: "Kafka broker 2 is offline; 14 partitions are under-replicated"}
- {text: "Redis: stale cache entries for stations exceed 5%"}
- {text: "Vans are running late at 4 stations"}
- {text: "AWS Budgets: the payments account exceeded 80% of its budget"}
- {text: "Feature flag rider_retention was turned off after errors"}
- {fails: [daily_revenue], text: "dbt Cloud: Run #9 *errored* on Job \"Nightly\"\n:white_check_mark: Clone git repository\n:white_check_mark: Invoke dbt with `dbt source freshness`\n:x: Invoke dbt with `dbt build --select daily_revenue`"}
- {about: [fct_trips], text: "dbt Cloud: Run #9 *succeeded* on Job \"Hourly\"\n:white_check_mark: Invoke dbt with `dbt build --select fct_trips`"}
- {fails: [dim_riders, rider_retention], text: "re_data: 2 alerts\n[test] not_null_dim_riders_plan_code: 409000 failures\n[anomaly] \"larkspur\".\"marts\".\"rider_retention\": nulls_percent(plan_code) is 100% greater than average"}
- {fails: [daily_revenue, station_availability], text: "Monte Carlo daily digest\n3 incidents in the last 24h\n1. Freshness: larkspur:marts.daily_revenue (No status)\n2. Volume: larkspur:marts.fct_trips (Fixed)\n3. Volume: larkspur:marts.station_availability (Investigating)"}
- {about: [fct_trips], text: "Kenji marked incident as Expected\nVolume anomaly in larkspur:marts.fct_trips"}
- {fails: [raw.payments, dock_events], text: "Hourly check\nraw.trips ... ok\nraw.payments ... STALE\nraw.riders ... ok\nraw.dock_events ... LOW VOLUME"}
- {fails: [dim_riders], text: "GX Cloud: Checkpoint nightly - Failure\nAsset: dim_riders\nExpectation Suite: riders\n4 of 5 Expectations passed"}
- {fails: [dim_riders], text: "Validation of dim_riders\n4 of 5 expectations passed"}
- {fails: [subscriber-growth], text: "Looker: 2 tiles on Subscriber Growth returned errors"}
- {about: [dispatch-board], text: "Looker: Dewi shared the dashboard Dispatch Board with you"}
- {fails: [fct_payments], text: "OpenMetadata: Test case fct_payments_row_count status is Failed for table snowflake.larkspur.marts.fct_payments"}
- {fails: [daily_revenue], text: "Freshness on daily_revenue: FAIL\nUpstream fct_trips: OK\nLast passed: 2 days ago"}
- {fails: [daily_revenue], text: "Job ran successfully, but daily_revenue has no rows for 2026-03-09"}
- {fails: [daily_revenue], text: "Retry 3 of 3 failed for daily_revenue. No more retries."}
- {fails: [land_dock_events], text: "Task land_dock_events has been running for 5 hours, longer than its 1 hour limit"}
- {about: [trip_summary_legacy], text: "Kenji Morita marked trip_summary_legacy as deprecated: No longer refreshed. Use fct_trips."}
- {about: [fct_trips], text: "Top queried table this week: fct_trips (3,100 queries, up 12%)"}
- {fails: [promo_redemptions], text: "Great Expectations\n❌ promo_redemptions — 2/3 passed\n✅ fct_trips — 8/8 passed"}
- {fails: [weather_hourly], text: "Healthchecks.io: \"weather_hourly\" is DOWN. Last ping was 7 hours ago."}
- {about: [weather_hourly], text: "Healthchecks.io: \"weather_hourly\" is UP. The downtime lasted 1 hour."}
- {fails: [daily_revenue], text: "PROBLEM: daily_revenue age is CRITICAL on host warehouse-probe"}
- {fails: [dock_heartbeats], text: "Burrow: consumer wh-sink status STALL\nTopic: dock_heartbeats"}
- {fails: [daily_revenue, dim_riders], text: "*Nightly summary*: 28 passed, 2 failed, 1 skipped\n\n*Failures*\n> daily_revenue — timeout\n> dim_riders — not_null(plan_code)\n\n*Slowest*\n> fct_trips — 14 min"}
- {about: [fct_trips], text: "*Nightly summary*: 31 passed, 0 failed\n*Slowest*\n> fct_trips — 14 min"}
- {fails: [support.tickets], text: "Zendesk connector: table support.tickets failed to sync: 429 Too Many Requests from the API"}
- {fails: [daily_revenue], text: "Automatic recovery failed: daily_revenue"}
- {fails: [daily_revenue], text: "Incident acknowledged but not resolved: daily_revenue is still stale"}
- {fails: [raw.payments], text: ":fire: *dbt source freshness* :fire:\n`source.larkspur.app_db.payments` → `error` (max_loaded_at 54h ago)\n`source.larkspur.app_db.trips` → `pass`"}
- {fails: [daily_revenue], text: "Kestra: Execution FAILED\nNamespace: larkspur.data\nFlow ID: build_marts\nLast task: daily_revenue\nDuration: 4m"}
- {fails: [load_payments], text: "Astro Alert: Task Duration exceeded\nDeployment: prod-data\nDAG: nightly_ingest\nTask: load_payments"}
- {fails: [fct_payments], text: "[SYNQ] New issue: fct_payments · Freshness monitor\nOwned by Finance Analytics\nImpacts 3 data products: Revenue Reporting, daily_revenue"}
- {fails: [dim_riders], text: "Validio: High severity incident\nValidator: Relative volume of NULL plan_code\nSource: dim_riders"}
- {fails: [daily_revenue], text: "Mage: Failed to run Pipeline `daily_revenue` with Trigger 4 `nightly` at execution time 2026-03-10"}
- {about: [fct_trips], text: "Mage: Successfully ran Pipeline `fct_trips` with Trigger 4 `nightly` at execution time 2026-03-10"}
- {fails: [raw.payments], text: "AWS Glue Data Quality: ruleset evaluation FAILED\ndatabaseName: raw\ntableName: payments\nscore: 0.5\nrulesSucceeded: 1\nrulesFailed: 1"}
- {fails: [station_availability], text: "Google Cloud Monitoring\nIncident #0.n3x is ongoing\nRow count for marts.station_availability is below the threshold of 100000 with a value of 12200."}
- {about: [station_availability], text: "Google Cloud Monitoring\nIncident #0.n3x has ended\nRow count for marts.station_availability is below the threshold of 100000 with a value of 12200."}
- {about: [daily_revenue], text: "Splunk On-Call: RECOVERY daily_revenue stale\nstate_message: table is 51h old"}
- {fails: [daily_revenue], text: "PagerDuty: Incident #12 escalated to Kenji Morita\ndaily_revenue stale for 51h"}
- {fails: [dim_riders], text: "DataHub: :x: Column Assertion has failed for Table dim_riders\nValues in plan_code are not null\nPlatform: Snowflake\nOwners: Noor"}
- {about: [dim_riders], text: "DataHub: :white_check_mark: Column Assertion has passed for Table dim_riders\nValues in plan_code are not null"}
- {about: [fct_trips], text: "DataHub: :white_check_mark: Incident *Trips were loaded twice* on fct_trips has been resolved by Kenji"}
- {fails: [daily_revenue], text: "DataHub: :warning: New Incident Raised\nTable daily_revenue\nType: Freshness\nPriority: High"}
- {fails: [rider_retention], text: "Elementary\n:warning: Warning: \"column_anomalies\" test warned on larkspur.marts.rider_retention\nIn column PLAN_CODE, the last null_percent value is 100. The average for this metric is 0."}
- {fails: [fleet_health], text: "Lightup: fleet_health volume incident detected\nExpected 9.1k, observed 1.2k"}
- {fails: [land_dock_events], text: "Sensor timeout in dock_telemetry.land_dock_events"}
- {fails: [raw.dock_events], text: "Kafka Connect task snowflake-sink-0 FAILED\nCould not write to table RAW.DOCK_EVENTS"}
- {fails: [public.payments], text: "Debezium: replication of app.public.payments stopped; slot is inactive"}
- {fails: [daily_revenue, fct_payments, raw.payments], text: "*3 tables breaching SLA*\n```\nTABLE                AGE   SLA\nmarts.daily_revenue  51h   26h\nmarts.fct_payments   52h   26h\nraw.payments         54h   36h\n```"}
- {fails: [dim_riders], text: "2 checks recovered, 1 new failure\nRecovered: fct_trips unique, dim_stations unique\nNew: dim_riders not_null"}
- {fails: [dim_riders], text: "[FIRING:1 | RESOLVED:1] NullCheck\nAlerts Firing:\n- dim_riders has nulls\nAlerts Resolved:\n- fct_trips has nulls"}
- {about: [fct_trips], text: "[RESOLVED] NullCheck\nAlerts Resolved:\n- fct_trips has nulls\nseverity: critical"}
- {about: [daily_revenue], text: "Heads up: daily_revenue will be rebuilt tonight and may be unavailable for 10 minutes"}
- {about: [daily_revenue], text: "Deploy succeeded: dbt project v1.42 (changed: daily_revenue). Fixes the stale data bug."}
- {about: [dim_riders], text: "Access request: Sam Whitaker requested access to marts.dim_riders\nReason: debugging failed sign-ups"}
- {about: [dim_riders], text: "Okta: access to marts.dim_riders was denied for sam@example.com"}
- {about: [fct_trips], text: "Snowflake cost alert: query on marts.fct_trips used 40 credits"}
- {about: [daily_revenue], text: "Linear: Maya created DATA-41 \"daily_revenue double counts refunds\"\nPriority: High"}
- {about: [daily_revenue], text: "Calendar: Postmortem: daily_revenue outage starts in 10 minutes"}
- {about: [load_payments], text: "Task load_payments in nightly_ingest was marked success by ines"}
- {about: [daily_revenue], text: "Monitor daily_revenue freshness was muted until 12:00"}
- {about: [fct_trips], text: "fct_trips: 0 of 12 tests failed"}
- {about: [fct_trips], text: "All 12 tests on fct_trips are green; failure rate 0%"}
- {about: [fct_trips], text: "No issues detected in fct_trips"}
- {about: [fct_trips], text: "fct_trips freshness: 4h (warn after 24h, error after 26h)"}
- {about: [fct_trips], text: "Row count for fct_trips: 17.9M (expected 17.8M to 18.0M). Within range."}
- {text: "Falco: shell spawned in container payments (image larkspur/payments:1.4)"}
- {text: "Vercel: deployment of rider-retention failed"}
- {text: "Pingdom: fleet-health.larkspur.com is down"}
- {text: "Sentry: KeyError 'daily_revenue' in admin.views.dashboard\nUnhandled exception, 14 users affected"}
- {text: "nginx: 502s on /fleet_health above 5%"}
- {text: "Backup of database app failed: tables trips, riders locked"}
- {text: "SQS: DLQ dock_events has 1,200 messages"}
- {text: "Unable to pull image larkspur/station-availability:latest"}
- {text: "Intercom: 9 tickets are overdue"}
- {text: "Terraform apply failed: aws_s3_bucket.dock_events already exists"}
- {text: "Jenkins: Job station_availability #88 FAILURE (unit tests, Java)"}
- {text: "On-call handover: Ines is now on call for payments"}
- {fails: [daily_revenue], text: "daily_revenue failed: out of memory"}
- {fails: [load_payments], text: ":x: load_payments: host replica.internal could not be resolved"}
- {fails: [raw.payments], text: "Load failed: access to raw.payments was denied"}

# Tables that are named with everyday words
- {fails: [raw.riders], text: "Step copy_riders failed: Snowflake rejected 12 rows"}
- {text: "Task failed\nDAG: crm_nightly\nTask: copy_riders\nError: Snowflake timed out"}
- {fails: [raw.trips], text: "Scan finished\n:white_check_mark: *RIDERS* `row_count > 0` PASSED\n:x: *TRIPS* `missing_count(rider_id) = 0` FAILED"}
- {fails: [raw.riders], text: "2 checks failed on RIDERS\n• invalid(plan_code) = 0"}
- {fails: [raw.riders, raw.payments], text: "Freshness: trips OK, riders STALE (3d), payments STALE (9d)"}
- {fails: [raw.trips, raw.riders], text: "Hourly checks\n*Failing (2)*\n1. trips: negative fares\n2. riders: duplicate emails\n*Recovered (1)*\n1. payments"}
- {fails: [raw.riders], text: "DAG checks finished: 1 failed\n:large_green_circle: check.trips\n:red_circle: check.riders: 7 rows have no plan"}
- {fails: [raw.riders], text: "Load failed: Numeric value 'N/A' is not recognized\nRow 12, column \"RIDERS\"[\"RIDER_ID\":1]"}
- {fails: [raw.trips], text: "Asset check failed\nAsset: raw / trips"}
- {fails: [raw.trips], text: "Critical: 'Row count for trips' deviated from its baseline"}
- {about: [fct_trips], text: "Backfill of fct_trips started, expect stale rows until 14:00"}
- {text: "Checkout alerts\n:x: payments: p99 latency 4s\n:x: trips: 503 from upstream"}
- {text: "Snowflake: delayed loads for riders in two zones. Investigating."}
- {text: "CRM: a duplicate rule blocked 14 new records for riders"}
- {text: "E2E tests failed\n:x: payments\n:x: riders"}
- {text: "Celery task sync_riders failed: SMTPServerDisconnected"}
# The alert says which copy
- {fails: [public.payments], text: "Triggered: [Postgres] No rows inserted in 30m on table:payments"}
- {fails: [public.trips], text: "psycopg2.errors.UndefinedColumn while reading table trips: column does not exist"}

# A score is the status of its record, and green may mean no more than "open"
- {fails: [fct_trips], text: "Nightly checks failed\n\nAsset: marts.dim_riders\nSummary: 4 of 4 checks were met :white_check_mark:\n\nAsset: marts.fct_trips\nSummary: 7 of 9 checks were met :x:"}
- {fails: [fct_trips], text: "🟢\nTicket opened by a monitor\nContract breached on marts.fct_trips\nThe row count check failed"}
- {about: [fct_trips], text: "🟢\nRecovered: contract breached on marts.fct_trips\nThe row count check failed"}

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

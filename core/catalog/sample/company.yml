# Larkspur Cycles, an invented bike-share operator. Times are hours before `now`.
#
# Five incidents are unfolding:
#   daily_revenue is stale, because the job load_payments has failed for two nights.
#   station_availability is nearly empty, because raw dock_events lost most of its rows.
#   rider_retention is wrong, because plan_code has been null since raw riders was altered.
#   fleet_health has lost most of its bikes, because a join in its SQL was changed.
#   promo_redemptions got last night's rows with no rider_id, which no test checks.
now: 2026-03-10T08:00:00Z

teams:
  data-platform: Data Platform
  finance-analytics: Finance Analytics
  fleet-operations: Fleet Operations
  growth: Growth
  backend: Backend

people:  # name, title, team
  maya: [Maya Lindqvist, Analytics Engineer, finance-analytics]
  tomas: [Tomas Okafor, Finance Controller, finance-analytics]
  ines: [Ines Carvalho, Data Engineer, data-platform]
  kenji: [Kenji Morita, Data Platform Lead, data-platform]
  dewi: [Dewi Santoso, Operations Analyst, fleet-operations]
  ravi: [Ravi Menon, Firmware Engineer, fleet-operations]
  noor: [Noor Haddad, Growth Analyst, growth]
  felix: [Felix Brandt, Backend Engineer, backend]
  sam: [Sam Whitaker, Support Engineer, backend]

domains:
  Finance: Payments, refunds and revenue.
  Fleet: Bikes, stations and the work of keeping them in service.
  Riders: Who rides, on which plan, and whether they stay.

tags:
  PII: Identifies a person. Do not export it from the warehouse.
  Tier1: Someone is paged when this is late or wrong.
  Certified: Reviewed by its owners and fit for reporting.

terms:
  Net Revenue: What riders paid, less refunds and VAT, in euros, on the day of settlement.
  Active Rider: A rider who finished at least one trip in the last 30 days.
  Trip: One rental, from unlocking a bike to docking it. Rentals under 60 seconds do not count.
  Stockout: A period of five minutes or more in which a station has no bike to rent.
  Churn: A subscriber who has not renewed within 14 days of the end of their plan.
  Personal Data: Anything that identifies a rider, as the GDPR defines it.

columns:  # type, description, then tags and terms. A name means the same in every table.
  trip_id: [bigint, Identifies the trip., Trip]
  rider_id: [bigint, Identifies the rider.]
  bike_id: [bigint, The number on the bike's frame.]
  station_id: [bigint, Identifies the station.]
  payment_id: [bigint, Identifies the charge at the payment provider.]
  ticket_id: [bigint, Identifies the ticket.]
  event_id: [varchar, Identifies the dock's message.]
  started_at: [timestamp, "When the bike was unlocked, in UTC."]
  ended_at: [timestamp, When the bike was docked. Null while the trip is under way.]
  duration_minutes: [decimal, From unlocking to docking.]
  distance_km: [decimal, Measured by the bike's wheel sensor.]
  email: [varchar, The address that the rider signs in with., PII, Personal Data]
  full_name: [varchar, As printed on the rider's card., PII, Personal Data]
  phone: [varchar, For unlock codes by text message., PII, Personal Data]
  plan_code: [varchar, "The rider's plan: casual, monthly or annual."]
  signed_up_at: [timestamp, When the account was created.]
  is_active: [boolean, Whether the rider counts as active today., Active Rider]
  amount_cents: [bigint, "What was charged, in euro cents, with VAT."]
  refund_cents: [bigint, "What was given back, in euro cents."]
  card_last4: [varchar, The last four digits of the card., PII]
  settled_at: [timestamp, When the provider settled the charge.]
  net_amount: [decimal, "The charge less refunds and VAT, in euros.", Net Revenue]
  net_revenue: [decimal, "The day's net amounts, summed, in euros.", Net Revenue]
  payment_count: [bigint, Charges settled that day.]
  day: [date, The calendar day in UTC.]
  month: [date, The first day of the month.]
  city: [varchar, The city that licenses the station.]
  station_name: [varchar, As shown in the app.]
  capacity: [bigint, How many docks the station has.]
  model: [varchar, Classic or electric.]
  battery_pct: [decimal, The last reported charge. Null for classic bikes.]
  bikes_available: [bigint, Bikes docked and fit to rent.]
  reported_at: [timestamp, When the dock sent the message.]
  stockout_minutes: [bigint, Minutes without a bike to rent., Stockout]
  bikes_to_move: [bigint, "Bikes for the van to bring, or to take away if negative."]
  cohort_month: [date, The month in which these riders signed up.]
  churn_rate: [decimal, The share of the cohort that has churned., Churn]
  trip_count: [bigint, Finished trips., Trip]
  open_repairs: [bigint, Repair tickets that are not closed.]
  fault: [varchar, What the mechanic found.]
  subject: [varchar, The first line of the rider's message.]
  status: [varchar, "Open, waiting or closed."]
  temperature_c: [decimal, Air temperature in degrees Celsius.]
  rain_mm: [decimal, Rainfall in the hour.]
  promo_code: [varchar, ""]
  redeemed_at: [timestamp, ""]

figures:  # min, max, mean and standard deviation, for the profiles of numeric columns
  amount_cents: [100, 14900, 412, 655]
  net_amount: [0, 123.14, 3.31, 5.4]
  net_revenue: [2210.5, 31877.02, 13829.45, 5120.8]
  distance_km: [0.1, 61.4, 2.8, 2.1]
  battery_pct: [2, 100, 63.5, 24.9]
  capacity: [8, 60, 21.4, 8.3]

# A table is `platform:database.schema.name`, and is referred to as `schema.name`. Its first
# column is its key. A column comes from its namesake upstream, unless `derived` says otherwise.
# `written` is [last write, hours between writes]; `checks` are [test, column, failing runs].
# `nulls` are those of the last load. `edited` is [when, the SQL's old text, its new text].
# dbt checks the freshness of a source that has `fresh_within`, in hours.
tables:
  postgres:app.public.trips:
    about: Every rental, written by the unlock service.
    columns: &trips [trip_id, rider_id, bike_id, station_id, started_at, ended_at, distance_km]
    owners: [felix, backend]
  postgres:app.public.riders:
    about: Rider accounts, written by the sign-up service.
    columns: &riders [rider_id, email, full_name, phone, plan_code, signed_up_at]
    owners: [felix, backend]
    labels: [PII]
  postgres:app.public.payments:
    about: Charges and refunds, as the payment provider confirms them.
    columns: &payments [payment_id, rider_id, amount_cents, refund_cents, card_last4, settled_at]
    owners: [felix, backend]
  postgres:app.public.stations:
    about: The register of docking stations.
    columns: &stations [station_id, station_name, city, capacity]
    owners: [backend]
  postgres:app.public.bikes:
    about: The register of bikes.
    columns: &bikes [bike_id, model, battery_pct]
    owners: [backend]
  postgres:depot.workshop.tickets:
    about: Repair jobs, opened by mechanics at the depot.
    columns: [ticket_id, bike_id, fault, status]
    owners: [fleet-operations]
    domain: Fleet
    queries: 60
  kafka:fleet.telemetry.dock_heartbeats:
    about: A message from every dock, once a minute.
    columns: &docks [event_id, station_id, bikes_available, reported_at]
    owners: [ravi, fleet-operations]
    domain: Fleet

  snowflake:larkspur.raw.trips:
    about: The app's trips, copied every night.
    columns: *trips
    owners: &platform [ines, data-platform]
    written: [6, 24]
    fresh_within: 36
    rows: 18400000
    queries: 210
  snowflake:larkspur.raw.riders:
    about: The app's rider accounts, copied every night.
    columns: *riders
    owners: *platform
    labels: [PII]
    written: [6, 24]
    altered: 7
    rows: 412000
    nulls: {plan_code: 412000}
    queries: 150
    checks: [[not_null, plan_code, 1], [unique, rider_id, 0]]
  snowflake:larkspur.raw.payments:
    about: The app's charges and refunds, copied every night.
    columns: *payments
    owners: *platform
    written: [54, 24]
    fresh_within: 36
    rows: 6200000
    queries: 180
  snowflake:larkspur.raw.stations:
    about: The register of stations, copied every night.
    columns: *stations
    owners: *platform
    written: [6, 24]
    rows: 640
    queries: 70
  snowflake:larkspur.raw.bikes:
    about: The register of bikes, copied every night.
    columns: *bikes
    owners: *platform
    written: [6, 24]
    rows: 9100
    queries: 65
  snowflake:larkspur.raw.dock_events:
    about: The last day of dock heartbeats, reloaded every six hours.
    columns: *docks
    owners: [ravi, data-platform]
    domain: Fleet
    written: [2, 6]
    rows: 920000
    rows_now: 61000
    queries: 240
  snowflake:larkspur.raw.weather_hourly:
    about: Hourly weather for each city, from a public feed.
    columns: [reported_at, city, temperature_c, rain_mm]
    domain: Fleet
    written: [3, 6]
    rows: 158000
    queries: 35
  snowflake:larkspur.support.tickets:
    about: Riders' messages to the help desk.
    columns: [ticket_id, rider_id, email, subject, status]
    owners: [sam]
    domain: Riders
    written: [5, 24]
    rows: 88000
    queries: 75
  snowflake:larkspur.marketing.promo_redemptions:
    columns: [promo_code, rider_id, redeemed_at]
    owners: [noor, maya]
    domain: Riders
    written: [5, 24]
    rows: 23000
    nulls: {rider_id: 46}
    queries: 48
  snowflake:larkspur.marts.trip_summary_legacy:
    about: Trips by day, from before the move to dbt.
    columns: [day, trip_count]
    owners: [data-platform]
    deprecated: No longer refreshed. Use fct_trips.
    rows: 1400
    queries: 4

  # dbt models: each has a sibling in Snowflake. One without `written` is a view.
  dbt:larkspur.staging.stg_trips:
    about: Finished trips of a minute or more.
    from: [raw.trips]
    columns: [trip_id, rider_id, bike_id, station_id, started_at, duration_minutes, distance_km]
    derived: {duration_minutes: [started_at, ended_at]}
    owners: [data-platform]
    sql: |
      select trip_id, rider_id, bike_id, station_id, started_at, distance_km,
             datediff('second', started_at, ended_at) / 60 as duration_minutes
      from larkspur.raw.trips
      where datediff('second', started_at, ended_at) >= 60
  dbt:larkspur.staging.stg_riders:
    about: Rider accounts, without those of staff.
    from: [raw.riders]
    columns: [rider_id, email, full_name, plan_code, signed_up_at]
    owners: [data-platform]
    sql: |
      select rider_id, lower(email) as email, full_name, plan_code, signed_up_at
      from larkspur.raw.riders
      where email not like '%@example.com'
  dbt:larkspur.staging.stg_payments:
    about: Settled charges in euros, net of refunds and VAT.
    from: [raw.payments]
    columns: [payment_id, rider_id, net_amount, settled_at]
    derived: {net_amount: [amount_cents, refund_cents]}
    owners: [maya, finance-analytics]
    sql: |
      select payment_id, rider_id, settled_at,
             (amount_cents - refund_cents) / 100 / 1.21 as net_amount
      from larkspur.raw.payments
      where settled_at is not null
  dbt:larkspur.staging.stg_dock_events:
    about: Dock heartbeats, each counted once.
    from: [raw.dock_events]
    columns: *docks
    owners: [data-platform]
    sql: |
      select distinct event_id, station_id, bikes_available, reported_at
      from larkspur.raw.dock_events
  dbt:larkspur.marts.fct_trips:
    about: One row for each finished trip. Start here for questions about ridership.
    from: [staging.stg_trips, marts.dim_stations]
    columns: [trip_id, rider_id, bike_id, city, started_at, duration_minutes, distance_km]
    owners: [kenji, data-platform]
    domain: Fleet
    labels: [Tier1, Certified, Trip]
    properties: {sla: 26 hours, quality: 98, escalation: kenji}
    written: [4, 24]
    rows: 17900000
    queries: 3100
    checks: [[unique, trip_id, 0], [not_null, started_at, 0]]
  dbt:larkspur.marts.dim_stations:
    about: One row for each station, with its city and size.
    from: [raw.stations]
    columns: *stations
    owners: [dewi, fleet-operations]
    domain: Fleet
    labels: [Certified]
    written: [4.5, 24]
    rows: 640
    queries: 1250
    checks: [[unique, station_id, 0]]
  dbt:larkspur.marts.dim_riders:
    about: One row for each rider, with their plan and whether they are active.
    from: [staging.stg_riders, staging.stg_trips]
    columns: [rider_id, email, full_name, plan_code, signed_up_at, is_active]
    derived: {is_active: [started_at]}
    owners: [noor, growth]
    domain: Riders
    labels: [PII, Certified, Active Rider]
    properties: {sla: 26 hours, quality: 91}
    written: [4, 24]
    rows: 409000
    nulls: {plan_code: 409000}
    queries: 1900
    checks: [[not_null, plan_code, 1], [unique, rider_id, 0]]
  dbt:larkspur.marts.fct_payments:
    about: One row for each settled charge.
    from: [staging.stg_payments]
    columns: [payment_id, rider_id, net_amount, settled_at]
    owners: [maya, finance-analytics]
    domain: Finance
    labels: [Certified]
    properties: {sla: 26 hours, quality: 97}
    written: [52, 24]
    rows: 6100000
    queries: 1400
    checks: [[unique, payment_id, 0]]
  dbt:larkspur.marts.daily_revenue:
    about: Net revenue by day of settlement. Finance closes the books from this table.
    from: [marts.fct_payments]
    columns: [day, net_revenue, payment_count]
    derived: {day: [settled_at], net_revenue: [net_amount], payment_count: [payment_id]}
    owners: [maya, finance-analytics]
    domain: Finance
    labels: [Tier1, Certified, Net Revenue]
    properties: {sla: 26 hours, quality: 99, escalation: tomas}
    written: [51.5, 24]
    rows: 1460
    queries: 2600
    checks: [[not_null, net_revenue, 0]]
    sql: |
      select settled_at::date as day, sum(net_amount) as net_revenue,
             count(payment_id) as payment_count
      from larkspur.marts.fct_payments
      group by 1
    examples:
      Revenue this month: |
        select sum(net_revenue) from larkspur.marts.daily_revenue
        where day >= date_trunc('month', current_date)
  dbt:larkspur.marts.station_availability:
    about: Bikes to rent at each station, every five minutes of the last day.
    from: [staging.stg_dock_events, marts.dim_stations]
    columns: [station_id, station_name, reported_at, bikes_available, stockout_minutes]
    derived: {stockout_minutes: [bikes_available, reported_at]}
    owners: [dewi, fleet-operations]
    domain: Fleet
    labels: [Tier1, Stockout]
    properties: {sla: 8 hours, escalation: ravi}
    written: [1, 6]
    rows: 184000
    rows_now: 12200
    queries: 2200
    examples:
      Emptiest stations: |
        select station_name, sum(stockout_minutes) as minutes
        from larkspur.marts.station_availability group by 1 order by 2 desc limit 10
  dbt:larkspur.marts.rebalancing_plan:
    about: Where the vans should move bikes on the next shift.
    from: [marts.station_availability, raw.weather_hourly]
    columns: [station_id, station_name, bikes_to_move]
    derived: {bikes_to_move: [bikes_available, rain_mm]}
    owners: [dewi, fleet-operations]
    domain: Fleet
    written: [0, 6]
    rows: 640
    queries: 520
  dbt:larkspur.marts.rider_retention:
    about: Churn by month of sign-up and plan.
    from: [marts.dim_riders]
    columns: [cohort_month, plan_code, churn_rate]
    derived: {cohort_month: [signed_up_at], churn_rate: [is_active, plan_code]}
    owners: [noor, growth]
    domain: Riders
    labels: [Churn]
    written: [3.5, 24]
    rows: 144
    nulls: {plan_code: 144}
    queries: 430
    checks: [[not_null, plan_code, 1]]
  dbt:larkspur.marts.fleet_health:
    about: Each bike's charge, mileage and open repairs.
    from: [raw.bikes, marts.fct_trips, workshop.tickets]
    columns: [bike_id, model, battery_pct, distance_km, open_repairs]
    derived: {open_repairs: [status]}
    owners: [fleet-operations]
    domain: Fleet
    written: [3.5, 24]
    rows: 9100
    rows_now: 1240
    queries: 610
    edited: [3.5, left join repairs, join repairs]
    sql: |
      with repairs as (
        select bike_id, count(*) as open_repairs from depot.workshop.tickets
        where status != 'closed' group by 1
      ), mileage as (
        select bike_id, sum(distance_km) as distance_km from larkspur.marts.fct_trips group by 1
      )
      select bike_id, model, battery_pct, distance_km, coalesce(open_repairs, 0) as open_repairs
      from larkspur.raw.bikes
      left join mileage using (bike_id)
      join repairs using (bike_id)
  dbt:larkspur.marts.monthly_city_report:
    about: The ridership figures that each city's licence requires, built once a month.
    from: [marts.fct_trips]
    columns: [month, city, trip_count]
    derived: {month: [started_at], trip_count: [trip_id]}
    owners: [tomas]
    domain: Fleet
    written: [219, 730]
    rows: 290
    queries: 40

pipelines:  # `ran` is [last run, hours between runs]; `failed` counts the latest runs
  nightly_ingest:
    about: Copies the app's database into the warehouse at 02:00 UTC.
    owners: *platform
    ran: [6, 24]
    jobs:
      load_trips: {from: public.trips, to: raw.trips}
      load_riders: {from: public.riders, to: raw.riders}
      load_payments: {from: public.payments, to: raw.payments, failed: 2}
      load_stations: {from: public.stations, to: raw.stations}
      load_bikes: {from: public.bikes, to: raw.bikes}
  dock_telemetry:
    about: Lands dock heartbeats in the warehouse every six hours.
    owners: [ravi, data-platform]
    ran: [2, 6]
    jobs:
      land_dock_events: {from: telemetry.dock_heartbeats, to: raw.dock_events}

dashboards:  # a chart is [table, column...]
  Revenue Overview:
    about: What the leadership team reads every morning.
    owners: [tomas, finance-analytics]
    domain: Finance
    labels: [Tier1]
    views: 1850
    charts:
      Net Revenue by Day: [marts.daily_revenue, day, net_revenue]
      Average Charge: [marts.fct_payments, net_amount]
  Dispatch Board:
    about: On the wall of the depot, for the van crews.
    owners: [dewi]
    domain: Fleet
    views: 3400
    charts:
      Empty Stations: [marts.station_availability, station_name, stockout_minutes]
      Van Routes: [marts.rebalancing_plan, station_name, bikes_to_move]
  Subscriber Growth:
    about: Sign-ups and churn, for the weekly growth review.
    owners: [noor, growth]
    domain: Riders
    views: 420
    charts:
      Churn by Plan: [marts.rider_retention, plan_code, churn_rate]
      New Sign-ups: [marts.dim_riders, signed_up_at]
  City Ridership:
    about: Trips and the state of the fleet, shared with city transport offices.
    owners: [kenji]
    domain: Fleet
    views: 260
    charts:
      Trips per City: [marts.monthly_city_report, city, trip_count]
      Bikes Awaiting Repair: [marts.fleet_health, open_repairs]

products:
  Revenue Reporting:
    about: The audited figures for income.
    owners: [tomas]
    domain: Finance
    assets: [marts.daily_revenue, marts.fct_payments]
  Station Operations:
    about: What dispatchers need to keep stations stocked.
    owners: [dewi]
    domain: Fleet
    assets: [marts.station_availability, marts.rebalancing_plan, marts.dim_stations]

resolved_incidents:  # table, opened, resolved
  Trips were loaded twice after a retry: [marts.fct_trips, 480, 474]

documents:
  "Runbook: late revenue":
    assets: [marts.daily_revenue, marts.fct_payments, raw.payments]
    text: |
      1. Open `nightly_ingest` in Airflow and read the log of `load_payments`.
      2. If the replica refused the login, rotate its password and clear the task.
      3. Run `dbt build --select stg_payments+`. It is skipped while the source is stale.
      4. Tell Finance before 09:00 UTC if the figures will not be ready.
  "Runbook: missing dock events":
    assets: [raw.dock_events, marts.station_availability]
    text: |
      1. Ask Fleet Operations whether dock firmware was rolled out today.
      2. Compare the topic's message rate with the rows that `land_dock_events` wrote.
      3. Until it is fixed, dispatchers should use yesterday's van routes.
  Handling riders' personal data:
    assets: [marts.dim_riders, raw.riders]
    text: |
      Join on `rider_id`, and leave names, emails and phone numbers in the warehouse.
      Requests for erasure go to Backend, and reach the warehouse with the next night's load.

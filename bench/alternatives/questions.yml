# Model-written questions, and the evidence that an answer needs, taken from the catalogues' data.
# A fact is [asset, pattern...]: every pattern must match in one passage about that asset, which is
# `subject`, `any` or a pattern too. Patterns accept an id as well as a name, and JSON as well as prose.
sample:
  who owns daily_revenue?:
    subject: marts.daily_revenue
    needs: details
    evidence: {owner: [subject, maya], team: [subject, finance.analytics]}
  what is fct_trips?:
    subject: marts.fct_trips
    needs: details
    evidence: {description: [subject, one row for each finished trip]}
  what columns does station_availability have?:
    subject: marts.station_availability
    needs: details
    evidence: {columns: [subject, station_name, bikes_available, stockout_minutes]}
  what is the SLA of fct_payments?:
    subject: marts.fct_payments
    needs: details
    evidence: {SLA: [subject, '26 ?h']}
  which columns of dim_riders hold PII?:
    subject: marts.dim_riders
    needs: details
    evidence: {tagged columns: [subject, PII, email, full_name]}
  is trip_summary_legacy deprecated?:
    subject: marts.trip_summary_legacy
    needs: details
    evidence: {note: [subject, use fct_trips]}
  show me the SQL of stg_payments:
    subject: staging.stg_payments
    needs: details
    evidence: {logic: [subject, amount_cents - refund_cents]}
  are any checks failing on dim_riders?:
    subject: marts.dim_riders
    needs: checks
    evidence: {failing check: [subject, plan_code, fail]}
  what feeds fleet_health?:
    subject: marts.fleet_health
    needs: upstreams
    hops: 2  # through its dbt model
    evidence: {trips: [any, fct_trips], bikes: [any, '\bbikes\b'], repairs: [any, '\btickets\b']}
  which dashboards depend on fct_payments?:
    subject: marts.fct_payments
    needs: dashboards
    evidence: {dashboard: [any, revenue overview]}

  why is daily_revenue stale?:
    subject: marts.daily_revenue
    needs: diagnosis
    evidence:
      origin: [any, load_payments]
      failed run: [load_payments, fail]
      origin's owner: [load_payments, '\bines\b']
      affected dashboard: [any, revenue overview]
  fct_payments has not updated since Sunday, what happened?:
    subject: marts.fct_payments
    needs: diagnosis
    evidence:
      origin: [any, load_payments]
      failed run: [load_payments, fail]
      origin's owner: [load_payments, '\bines\b']
      affected dashboard: [any, revenue overview]
  why is station_availability nearly empty?:
    subject: marts.station_availability
    needs: diagnosis
    evidence:
      origin: [any, '\bdock_events']
      row count: ['\bdock_events', '\b61(,?000|k)']
      origin's owner: ['\bdock_events', '\bravi\b']
      affected dashboard: [any, dispatch board]
  the numbers in rider_retention look wrong:
    subject: marts.rider_retention
    needs: diagnosis
    evidence:
      origin: [any, '\briders\b']
      failing check: ['\briders\b', plan_code, fail]
      origin's owner: ['\briders\b', '\bines\b']
      affected dashboard: [any, subscriber growth]
  why is plan_code null in dim_riders?:
    subject: marts.dim_riders
    needs: diagnosis
    evidence:
      origin: [any, '\briders\b']
      failing check: ['\briders\b', plan_code, fail]
      origin's owner: ['\briders\b', '\bines\b']
      affected dashboard: [any, subscriber growth]

showcase-ecommerce:
  who owns order_details?:
    subject: analytics.order_details
    needs: details
    evidence: {owner: [subject, brock1|david kim]}
  what is order_history?:
    subject: analytics.order_history
    needs: details
    evidence: {description: [subject, all historical order information]}
  describe the customers table:
    subject: order_entry.customers
    needs: details
    evidence: {description: [subject, demographic and contact information]}
  what columns does promotions have?:
    subject: order_entry.promotions
    needs: details
    evidence: {columns: [subject, promotion_name, promotion_end_date, promotion_cost]}
  list the columns of warehouses:
    subject: order_entry.warehouses
    needs: details
    evidence: {columns: [subject, warehouse_name, location_id, wh_geo_location]}
  what is the freshness SLA of inventories?:
    subject: order_entry.inventories
    needs: details
    evidence: {SLA: [subject, weekly]}
  what is the quality score of order_items?:
    subject: order_entry.order_items
    needs: details
    evidence: {score: [subject, '93\.3']}
  what feeds order_details_replica?:
    subject: analytics.order_details_replica
    needs: upstreams
    evidence: {source: [any, 'order_details\b']}
  what is upstream of order_details?:
    subject: analytics.order_details
    needs: upstreams
    evidence: {orders: [any, '\borders\b'], customers: [any, '\bcustomers\b'], items: [any, order_items]}
  which dashboards use products?:
    subject: order_entry.products
    needs: dashboards
    evidence: {Looker or Tableau: [any, order entry dashboard], Power BI: [any, datahub_order_entries]}

  # The pack records no runs, checks or incidents: only modification times, SLAs and lineage.
  why is order_details_replica stale?:  # a view, so its own date says nothing about its data
    subject: analytics.order_details_replica
    needs: diagnosis
    evidence:
      SLA: [subject, daily]
      source: [any, 'order_details\b']
  why is the promotions table out of date?:
    subject: order_entry.promotions
    needs: diagnosis
    evidence:
      SLA: [subject, hourly]
      last write: [subject, '1765228189|2025-12-08|8 Dec|Dec 8|5[01] days|7 weeks']
      affected dashboard: [any, order entry dashboard]
  order_details shows old orders, what is wrong?:
    subject: analytics.order_details
    needs: diagnosis
    evidence:
      source: [any, '\borders\b']
      source's last write: ['\borders\b', '1765228121|2025-12-08|8 Dec|Dec 8|5[01] days|7 weeks']
      affected dashboard: [any, order entry dashboard]
  investigate why inventories is late:
    subject: order_entry.inventories
    needs: diagnosis
    evidence:
      SLA: [subject, weekly]
      loading job: [any, import_table_inventories_to_snowflake]
      affected dashboard: [any, order entry dashboard]
  why are the totals in order_history wrong?:
    subject: analytics.order_history
    needs: diagnosis
    evidence:
      source: [any, 'order_details\b']
      where the totals come from: [any, '\borders\b']

{{ config(materialized='view') }}

select id as loan_id, branch_id, days_late, loaded_at
from {{ source('desk', 'loans') }}

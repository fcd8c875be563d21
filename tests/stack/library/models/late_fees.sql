select loans.loan_id, branches.name as branch, loans.days_late * 0.25 as fee
from {{ ref('stg_loans') }} as loans
join {{ source('desk', 'branches') }} as branches on branches.id = loans.branch_id

select branch, sum(fee) as fees
from {{ ref('late_fees') }}
group by branch

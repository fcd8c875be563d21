version: 2

sources:
  - name: desk
    tables:
      - name: branches
      - name: loans
        config:
          meta: { owner: ravi@example.com }
          loaded_at_field: loaded_at
          freshness:
            error_after: { count: 1, period: day }

models:
  - name: late_fees
    config:
      meta: { owner: olga@example.com }
    columns:
      - name: loan_id
        data_tests: [unique]
      - name: fee
        data_tests: [not_null]

exposures:
  - name: income_dashboard
    type: dashboard
    owner: { email: olga@example.com }
    depends_on: [ref('branch_income')]

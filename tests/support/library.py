"""An invented dbt project: a lending library."""

LOAN = {
    "loan_id": "The loan.",
    "member_id": "The member who borrowed the book.",
    "book_id": "The book that was borrowed.",
    "due_on": "The day by which the book must be back.",
    "returned_on": "The day on which it came back.",
}
MEMBER = {"member_id": "The member.", "full_name": "As on their card."}
PROJECT = {
    "loan": {"columns": dict.fromkeys([*LOAN, "status"], "")},
    "member": {"columns": dict.fromkeys(["id", "full_name", "mail_ok"], "")},
    "book": {"columns": dict.fromkeys(["book_id", "title", "genre"], "")},
    "stg_lib__loan": {
        "sql": f"select {', '.join(LOAN)} from {{{{ ref('loan') }}}} where status <> 'cancelled'",
        "about": "Loans, as the desk records them.",
        "columns": LOAN,
    },
    "stg_lib__member": {
        "sql": "select id as member_id, full_name, mail_ok as accepts_newsletter "
        "from {{ ref('member') }}",
        "columns": MEMBER | {"accepts_newsletter": "Whether they agreed to get the newsletter."},
    },
    "lib__books": {
        "sql": "select book_id, title, genre from {{ ref('book') }}",
        "about": "Each book on the shelves.",
        "columns": {"book_id": "The book.", "title": "On its cover.", "genre": "Its shelf."},
        "tests": [
            ("unique", "book_id"),
            ("accepted_values", "genre", ("values", ["verse", "law"])),
        ],
    },
    "lib__loans": {
        "sql": "with late as (select *, returned_on - due_on as days_late "
        f"from {{{{ ref('stg_lib__loan') }}}}) select {', '.join(LOAN)}, "
        "greatest(days_late, 0) * 0.25 as fine_amount from late",
        "about": "Each loan of a book, with its fine.",
        "materialized": "incremental",
        "columns": LOAN | {"fine_amount": "What is owed for a late return, in euros."},
        "tests": [("unique", "loan_id"), ("not_null", "due_on")],
    },
    "lib__members": {
        "sql": "select m.member_id, m.full_name, m.accepts_newsletter, "
        "sum(l.fine_amount) as lifetime_fines from {{ ref('stg_lib__member') }} m "
        "left join {{ ref('lib__loans') }} l on m.member_id = l.member_id group by 1, 2, 3",
        "about": "Each member, with what they have borrowed and owed.",
        "materialized": "table",
        "columns": MEMBER
        | {
            "accepts_newsletter": "Whether they agreed to get the newsletter.",
            "lifetime_fines": "All the fines that the member has run up.",
        },
        "tests": [("unique", "member_id")],
    },
    "int_lib__latest_loan": {
        "sql": "with r as (select *, row_number() over (partition by book_id order by due_on "
        "desc) as n from {{ ref('stg_lib__loan') }}) select book_id, due_on from r where n = 1",
        "materialized": "ephemeral",
        "columns": {"book_id": "", "due_on": ""},
    },
    "lib__daily_lending": {
        "sql": "select l.due_on, b.genre, count(*) as books_due from {{ ref('lib__loans') }} l "
        "join {{ ref('lib__books') }} b on l.book_id = b.book_id "
        "where l.returned_on is null group by 1, 2",
        "about": "Books that are due back, by day and genre.",
        "materialized": "table",
        "columns": {"due_on": "The day.", "genre": "The shelf.", "books_due": "Books still out."},
    },
}

create schema desk;
create table desk.branches (id int, name text);
create table desk.loans (id serial, branch_id int, days_late int, loaded_at timestamptz default now());
insert into desk.branches values (1, 'Harbour'), (2, 'Hill'), (3, 'Market');
insert into desk.loans (branch_id, days_late) select n % 3 + 1, n % 7 from generate_series(1, 300) n;

"""Every constant that steers an investigation, with its reason."""

from datetime import timedelta

# The budget.
MAX_REQUESTS = 12  # for the whole answer: a second or so of a live DataHub's time
ONE_BATCH = 100  # the most that is prudent in one DataHub request
WAVE = 50  # reaches three or four hops above a fault, and leaves room for the trail slots
MAX_WAVES = 5  # what is left after the subject, memory, the shape, alarms and the blast radius
WEAK_WAVES = 3  # in a row with no new fault: healthy tables can hide a cause from one or two
FAILURES_COVERED = 11  # of an alert, after its first: each is an investigation of its own
TRAIL_SLOTS = 25  # added to a wave, never taken from it, so that a stale trail hides nothing
ALARMS_READ = 2000  # failing assets in the whole catalogue, which three index calls find
# Index calls for signals that DataHub serves one entity at a time. With all else, under 400.
FIRST_WAVE_CALLS = 110  # about ten dbt models with their tests, or fifty plain tables
WAVE_CALLS = 40

# score = pheromone + similarity + prior + affinity - depth; all but depth run from 0 to 1.
W_PHEROMONE = 3.0  # a path that held a cause before beats any guess
W_SIMILARITY = 1.0  # alerts often name what broke, but common words match by chance
W_PRIOR = 2.0  # an alarm or a missed SLA is nearly evidence
W_AFFINITY = 3.0  # a fault's own ancestors are the likeliest place for its origin
W_DEPTH = 0.02  # a hop: it only breaks ties, since a cause can lie twelve hops up
AFFINITY_DECAY = 0.7  # a hop above the fault
HEALTHY_DAMPING = 0.3  # a fault can pass through a healthy table, but seldom does
# The prior's parts, which add up to 1.
PRIOR_BROKEN = 0.7
PRIOR_CHANGED = 0.1  # counts three times over for "what changed"
PRIOR_BUSY = 0.1
PRIOR_LOW_SCORE = 0.1
BUSY_QUERIES = 10_000  # in 30 days: as busy as counts

# Pheromone.
DEPOSIT = 1.0  # on the edge that leaves the origin
DEPOSIT_FADE = 0.85  # a hop towards the subject, whose nearest edges are shared by every path
CONFIRMED = 3.0  # a person's word is worth three of our own
WEAKENED = 0.25  # what is left of a path that a person rejects
HALF_LIFE = timedelta(days=14)  # a weekly failure keeps its trail; a one-off fades in a quarter
MAX_PHEROMONE = 10.0  # so that one bad week does not mark a path for a year
MIN_PHEROMONE = 0.02  # below this a trail is gone
TRAILS_READ = 5000  # the most recently laid edges; bounds the work on a very old store

# Cause and effect.
CLOCK_SLACK = timedelta(days=1)  # checks run daily, so a cause may be seen a day after its effect
TOGETHER = timedelta(hours=3)  # stops this close fall in one night's run
SEEN_LATE = timedelta(hours=12)  # a connector sees a change only after the build that it broke

BUSY_SOURCE = 8  # rows a day: one that gains fewer cannot show a slow day

# Severity.
ORIGINS_MEASURED = 2  # with their twins they fill one request, and a third origin is rare
P1_DASHBOARDS = 3  # several audiences are looking at wrong numbers
P2_ASSETS = 10  # no dashboard is known, but this many tables have readers

# What a stored report keeps; each list also keeps its total, or says that it was cut.
IMPACT_KEPT = 50
UNVISITED_KEPT = 20

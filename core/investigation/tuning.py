"""Every constant that steers an investigation, with its reason."""

from datetime import timedelta

# The budget.
MAX_REQUESTS = 12  # for the whole answer: a second or so of a live DataHub's time
ONE_BATCH = 100  # the most that is prudent in one DataHub request
WAVE = 50  # reaches three or four hops above a fault, and leaves room for the trail slots
MAX_WAVES = 5  # what is left after the subject, memory, the shape, alarms and the blast radius
WEAK_WAVES = 3  # in a row with no new fault: healthy tables can hide a cause from one or two
TRAIL_SLOTS = 25  # added to a wave, never taken from it, so that a stale trail hides nothing
ALARMS_READ = 2000  # only once a wave finds nothing: DataHub runs a few queries for each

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
LOW_QUALITY = 0.7  # of full marks

# Pheromone.
DEPOSIT = 1.0  # on the edge that leaves the origin
DEPOSIT_FADE = 0.85  # a hop towards the subject, whose nearest edges are shared by every path
CONFIRMED = 3.0  # a person's word is worth three of our own
WEAKENED = 0.25  # what is left of a path that a person rejects
HALF_LIFE = timedelta(days=14)  # a weekly failure keeps its trail; a one-off fades in a quarter
MAX_PHEROMONE = 10.0  # so that one bad week does not mark a path for a year
MIN_PHEROMONE = 0.02  # below this a trail is gone
TRAILS_READ = 5000  # the most recently laid edges; bounds the work on a very old store

# Lateness.
SLA_GRACE = 0.1  # "daily" names a cadence, and a load's finish wanders; "24 hours" gets none
MIN_GRACE = timedelta(minutes=30)  # DataHub hears of a write only when a connector next runs
REAL_TIME = timedelta(minutes=30)  # for the same reason, nothing finer can be judged
MIN_WRITES = 4  # three gaps are the fewest that show a rhythm
ONE_LOAD = timedelta(minutes=4)  # statements this close together are one write
RHYTHM_GRACE = 0.25  # a rhythm is inferred, so it gets more grace than a promise
OVERDUE = 0.1  # this far into that grace it is no longer called on time, nor yet late
NIGHT = timedelta(hours=5)  # a shorter pause is a hiccup or maintenance, not office hours
SAME_HOUR = timedelta(minutes=75)  # nightly pauses begin this close, clock changes included
ABANDONED = timedelta(days=7)  # silence that counts as a stop, for a deprecated table with no SLA

# Failures.
CHRONIC = timedelta(days=7)  # people have lived with it for a week, so it is not today's cause
NEVER_PASSED = timedelta(days=3)  # the same, sooner, where no pass is on record
FLAKY_SPELLS = 3  # separate spells of failure among the last ten results
LONG_STANDING = timedelta(days=30)  # yields to any fresh fault; an incident this idle is forgotten
RECENT = timedelta(days=3)  # a change over the weekend is still news on Monday
CLOCK_SLACK = timedelta(days=1)  # checks run daily, so a cause may be seen a day after its effect
TOGETHER = timedelta(hours=3)  # stops this close fall in one night's run

# Volume, as (lowest, highest) share of the usual figure.
TABLE_ROWS = (0.7, 1.5)  # half a load lost, or one loaded twice, falls well outside
LOAD_ROWS = (0.2, 5.0)  # single loads vary far more than whole tables
SLIGHT_ROWS = (0.9, 1.5)  # a clean-up can do this, so it is a lead only where two tables show it
MIN_HISTORY = 3  # the fewest counts whose median survives one odd count
WEEK_REPEATS = 4  # days that match the week before; noise seldom does that four times running
EMPTY_DAYS = 2  # of loads that add nothing; one may be a holiday
MIN_ROWS = 20  # in a tiny table one row is a large share
SPREADS = 5  # median absolute deviations: a noisy table must move further

# Severity.
ORIGINS_MEASURED = 2  # with their twins they fill one request, and a third origin is rare
P1_DASHBOARDS = 3  # several audiences are looking at wrong numbers
P2_ASSETS = 10  # no dashboard is known, but this many tables have readers

# What a stored report keeps; each list also keeps its total, or says that it was cut.
IMPACT_KEPT = 50
UNVISITED_KEPT = 20

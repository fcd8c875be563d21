import asyncio
import sys

from bench.alternatives import measure

print(asyncio.run(measure(verbose="--verbose" in sys.argv)))

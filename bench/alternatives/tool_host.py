"""Runs in the agent tools' own environment: a call on each line in, its result on a line out.

A call with null for its arguments gives the tool's description.
"""

import json
import sys

from datahub.sdk.main_client import DataHubClient
from datahub_agent_context import mcp_tools
from datahub_agent_context.context import DataHubContext

with DataHubContext(DataHubClient(server=sys.argv[1], token=sys.argv[2])):
    for line in sys.stdin:
        tool, arguments = json.loads(line)
        function = getattr(mcp_tools, tool)
        result = function.__doc__ if arguments is None else function(**arguments)
        print(json.dumps(result), flush=True)

"""The model calls tools until it can answer. Each call stands alone, so the prompt is bounded."""

import asyncio
from collections.abc import Sequence

from core.agent import prompt
from core.agent.results import Result
from core.agent.toolbox import Toolbox
from core.agent.tools import tools
from core.domain.phrases import listed, shortened
from core.llm.protocol import Model, ModelError, ToolCall, sound

MAX_STEPS = 6
MAX_CALLS = 8  # in one step
MAX_ANSWER_CHARS = 4000
_NOTE_CHARS = 600


async def work_out(model: Model, toolbox: Toolbox, opening: Sequence[str]) -> str:
    """Its answer, after one chance to correct what no result supports. Raises `ModelError`."""
    steps: list[list[Result]] = []
    made: list[ToolCall] = []
    notes = task = draft = ""
    is_last = False
    await toolbox.turn.show_progress("Thinking it through…")
    for step in range(1, MAX_STEPS + 1):
        is_last |= step == MAX_STEPS
        task = f"{task}\n{prompt.LAST_STEP}".strip() if is_last else task
        closing = prompt.section("notes", notes), prompt.section("task", task)
        text = "\n".join(filter(None, [*opening, *prompt.shown(steps), *closing]))
        offered = () if is_last else tools(may_propose=bool(toolbox.writeback))
        reply = await model.complete(prompt.SYSTEM, text, offered)
        if reply.calls and not is_last:
            new = [
                call for n, call in enumerate(reply.calls) if call not in (*made, *reply.calls[:n])
            ]
            is_last = not new  # small models repeat a call for ever
            made += new[:MAX_CALLS]
            notes = shortened(reply.text.strip(), _NOTE_CHARS) or notes
            steps += [await _run(toolbox, new)] if new else []
            continue
        if not (answer := sound(reply.text).strip()):
            raise ModelError("The model gave no answer.")
        if len(answer) > MAX_ANSWER_CHARS:
            raise ModelError("The model did not keep to a short answer.")
        if is_last or draft:
            return answer
        if not (faults := await asyncio.to_thread(toolbox.evidence.unsupported, answer)):
            return answer
        task = prompt.correction(draft := answer, faults)
    raise AssertionError("The last step answers.")


async def _run(toolbox: Toolbox, calls: Sequence[ToolCall]) -> list[Result]:
    """In order, so that namesakes are numbered alike when the calls are made again."""
    results = [result for call in calls[:MAX_CALLS] for result in await toolbox.run(call)]
    if calls[MAX_CALLS:]:
        results.append(Result("further calls", (f"Not run: a step has {MAX_CALLS} at most.",)))
    # Only the catalogue's own names: the model's words have not been checked yet.
    read = listed([ref.name for ref in reversed(toolbox.opened.values())]) or "the catalogue"
    await toolbox.turn.show_progress(f"Reading {read}…")
    return results

"""A model that gives the replies that a test scripted."""

from core.llm.protocol import ModelError, Reply


class ScriptedModel:
    """Each reply is text, a `Reply`, a pydantic object or an exception to raise."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = list(replies)
        self.prompts = []

    def _next(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies.pop(0) if self.replies else ModelError("The script has ended.")
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def complete(self, system, prompt, tools=()):
        reply = self._next(prompt)
        return Reply(reply) if isinstance(reply, str) else reply

    async def structured(self, system, prompt, shape):
        reply = self._next(prompt)
        return reply if isinstance(reply, shape) else shape.model_validate(reply)

    async def close(self):
        pass

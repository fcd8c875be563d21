import asyncio

from core.catalog.in_flight import InFlight


async def test_a_read_is_shared_only_while_it_runs_and_nothing_was_written():
    in_flight, started, may_end = InFlight(), asyncio.Queue(), asyncio.Event()

    async def read():
        started.put_nowait(result := object())
        await may_end.wait()
        return result

    def ask():
        return asyncio.create_task(in_flight.share("key", read))

    impatient, first, second = ask(), ask(), ask()
    before = await started.get()
    impatient.cancel()
    in_flight.note_write()
    third = ask()
    after = await started.get()
    may_end.set()
    assert await asyncio.gather(first, second, third) == [before, before, after]
    assert await ask() not in (before, after)

from hypothesis import given
from hypothesis import strategies as st

from core.investigation.working_set import CAPACITY, WorkingSet
from core.investigation.zoom import MAX_LEAVES, TOKEN_BUDGET, Chunk, Resolution, plan
from core.llm.protocol import count_tokens


def chunk(number, size=10):
    name = f"asset{number}"
    return Chunk(
        f"urn:{number}", name, (f"{name} line", f"{name} tree", f"{name} leaf " + "x" * size)
    )


@given(
    st.lists(st.tuples(st.integers(0, 20_000), st.sampled_from(Resolution))), st.integers(60, 3000)
)
def test_the_planner_keeps_to_its_budget_and_announces_every_cut(asked, budget):
    wanted = [(chunk(n, size), resolution) for n, (size, resolution) in enumerate(asked)]
    text = plan(wanted, budget)
    assert count_tokens(text) <= budget
    assert text.count(" leaf ") <= MAX_LEAVES
    is_whole = all(c.views[resolution] in text for c, resolution in wanted)
    assert is_whole == ("to fit]" not in text)


def test_a_chunk_fades_is_set_down_and_comes_back_whole():
    held = WorkingSet()
    held.zoom(chunk(1), Resolution.LEAF)
    seen = []
    for _ in range(3):
        held.step()
        seen.append(held.render())
    assert "leaf" in seen[0] and "tree" in seen[1]
    assert seen[2] == "[set down, recall restores: asset1]"
    assert held.recall("ASSET1")
    assert held.render() == f"- {chunk(1).views[Resolution.LEAF]}"
    assert not held.recall("asset2")


def test_the_eighth_chunk_sets_down_the_least_active():
    held = WorkingSet()
    for number in range(CAPACITY):
        held.zoom(chunk(number), Resolution.TREE)
    held.recall("asset0")
    held.zoom(chunk(99), Resolution.TREE)
    assert held.sizes == (CAPACITY, 1)
    assert held.render().endswith("restores: asset1]")


def test_forty_steps_stay_flat_and_lose_nothing():
    held, chunks = WorkingSet(), [chunk(number, 2000) for number in range(120)]
    for start in range(0, 120, 3):
        held.step()
        for one in chunks[start : start + 3]:
            held.zoom(one, Resolution.LEAF)
        assert count_tokens(held.render()) <= TOKEN_BUDGET
    for one in chunks:
        assert held.recall(one.urn) and one.views[Resolution.LEAF] in held.render()

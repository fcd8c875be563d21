import json
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from blocks.blockkit import to_message
from blocks.fitting import CUT, fitted
from core.approvers import ApprovalPolicy
from core.domain.assets import Asset
from core.domain.entities import Entity
from core.domain.layout import Preformatted
from core.writeback.cards import card_of
from core.writeback.descriptions import describe
from core.writeback.proposal import MYCELIUM, Content, Mark, Proposal, State, Status
from tests.support.metadata import dataset_urn

NOW = datetime(2026, 1, 1, tzinfo=UTC)
PIECES = st.sampled_from(["<!channel>", "<http://x|y>", "```", "A line.\n", "Same. ", "é"])
TEXTS = st.builds(str.__mul__, st.lists(PIECES | st.text()).map("".join), st.integers(1, 400))


@given(TEXTS, TEXTS, st.sampled_from(State))
def test_a_card_fits_in_slack_and_an_open_one_shows_all_that_is_written(old, new, state):
    asset = Asset.of(Entity(dataset_urn("orders"), "orders", edited_description=old[:50_000]))
    change = describe(asset, "", f"New {new[:2990]}")
    status = Status(state, (Mark.PENDING,), MYCELIUM, NOW)
    proposal = Proposal("p", Content(change, MYCELIUM, "", "", NOW), status)
    body = card_of(proposal, ApprovalPolicy(None)).body
    assert CUT not in fitted(body) and '"mrkdwn"' not in json.dumps(to_message(body))
    if state is State.OPEN:
        shown = "".join(block.text for block in body if isinstance(block, Preformatted))
        assert shown.startswith(change.steps[0].write.text)

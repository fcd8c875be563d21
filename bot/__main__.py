"""`python -m bot`, for hosts that install a clone's requirements but not the clone itself."""

from bot.cli import main

main(prog_name="mycelium")

"""Runs a target under Hypothesis, on ASCII text of one length, and logs every input."""

from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

from drivers.input_log import InputLog

log = InputLog()
target = log.target()


def run_one(value: str) -> None:
    log.add(value)
    with suppress(Exception):
        target(value)


ascii_text = strategies.text(
    strategies.characters(codec="ascii"), min_size=log.length, max_size=log.length
)
endless = settings(
    max_examples=10**9,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
seed(1)(endless(given(ascii_text)(run_one)))()
log.finish()

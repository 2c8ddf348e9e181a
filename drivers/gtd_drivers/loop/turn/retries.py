"""Trying an agent again after a failure that time will cure."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

import anyio

from gtd_drivers.agents import Result
from gtd_drivers.events import Listener, Retry

RETRIES = 4
FIRST_WAIT_SECONDS = 2.0
WAIT_FACTOR = 3
LONGEST_WAIT = timedelta(hours=6)


async def with_retries(attempt: Callable[[], Awaitable[Result]], emit: Listener) -> Result:
    """Return the first result that waiting would not change, or the last one."""
    first = await attempt()
    if not _will_pass(first):
        return first
    import tenacity

    backoff = tenacity.wait_exponential(FIRST_WAIT_SECONDS, exp_base=WAIT_FACTOR)
    result = first

    def wait(state: tenacity.RetryCallState) -> float:
        # The backoff comes on top, as the two clocks may differ.
        return backoff(state) + _time_to_reset(result).total_seconds()

    def announce(state: tenacity.RetryCallState) -> None:
        assert result.failure
        emit(Retry(result.failure.kind, result.failure.message, state.attempt_number, round(state.upcoming_sleep, 2)))

    async for trial in tenacity.AsyncRetrying(
        sleep=anyio.sleep,
        retry=tenacity.retry_if_result(_will_pass),
        stop=tenacity.stop_after_attempt(1 + RETRIES),
        wait=wait,
        before_sleep=announce,
        retry_error_callback=lambda _: None,
    ):
        if trial.retry_state.attempt_number > 1:
            result = await attempt()
        trial.retry_state.set_result(result)
    return result


def _will_pass(result: Result) -> bool:
    if (failure := result.failure) is None or _time_to_reset(result) > LONGEST_WAIT:
        return False
    return failure.kind == "transient" or (failure.kind == "usage-limit" and failure.resets_at is not None)


def _time_to_reset(result: Result) -> timedelta:
    reset = result.failure and result.failure.resets_at
    return max(reset.astimezone(UTC) - datetime.now(UTC), timedelta()) if reset else timedelta()

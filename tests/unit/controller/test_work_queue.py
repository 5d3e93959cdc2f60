"""Tests the order in which the work queue gives out items."""

import asyncio

from podium.controller.clock import Clock
from podium.controller.work_queue import WorkItem, WorkQueue

A, B, C = (WorkItem("Submission", "contest", name) for name in "abc")


def run(scenario):
    asyncio.run(asyncio.wait_for(scenario(WorkQueue(Clock())), 10))


def test_an_item_waits_once_and_urgent_ones_go_first():
    async def scenario(queue):
        for item, urgent in [(A, False), (B, False), (C, True), (B, True), (C, False)]:
            queue.add(item, urgent)
        assert [await queue.take() for _ in range(len(queue))] == [C, B, A]

    run(scenario)


def test_an_item_added_during_its_work_comes_back_after_it():
    async def scenario(queue):
        queue.add(A)
        await queue.take()
        queue.add(A)
        queue.add(B)
        assert await queue.take() == B
        queue.done(A)
        assert await queue.take() == A

    run(scenario)


def test_a_failure_comes_back_later_and_the_earliest_timer_wins():
    async def scenario(queue):
        queue.add(A)
        queue.add_after(A, 3600)
        queue.done(await queue.take(), failed=True)
        queue.add_after(A, 3600)
        assert queue.idle and len(queue) == 0
        assert await queue.take() == A

    run(scenario)

"""Reading a campaign into the arrays that the engine takes."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, Text, and_, cast, select

from crowdal.arrays import Floats, Ints
from crowdal.campaigns.members import annotator_rows, to_member
from crowdal.campaigns.settings import settings_from_json
from crowdal.campaigns.truths import read_truths
from crowdal.engine.snapshot import AnswerLog, Snapshot
from crowdal.store.tables import TaskState, answers, question_items, tasks

_ROWS_AT_ONCE = 50_000


def read_snapshot(
    connection: Connection, campaign: Row[Any], now: float, sizes: Floats | None
) -> Snapshot:
    settings = settings_from_json(campaign.settings)
    annotators = annotator_rows(connection, campaign.id)
    return Snapshot(
        n_items=campaign.n_items,
        members=[to_member(row, settings) for row in annotators],
        answers=_answer_log(connection, campaign.id),
        open_tasks=_pairs(connection, campaign.id, [TaskState.OPEN]),
        passed=_pairs(
            connection, campaign.id, [TaskState.SKIPPED, TaskState.EXPIRED, TaskState.LAPSED]
        ),
        skipped=_pairs(connection, campaign.id, [TaskState.SKIPPED])[:, 0],
        budget=campaign.budget,
        spent=campaign.spent,
        now=now,
        gold=read_truths(connection, campaign.id, "gold"),
        reviewed=read_truths(connection, campaign.id, "review"),
        paused={row.number: row.pause_reason for row in annotators if row.pause_reason},
        sizes=sizes,
    )


def subject_of(question_id: ColumnElement[int]) -> ColumnElement[bool]:
    """The condition that joins a question to the first item that it is about."""
    return and_(question_items.c.question_id == question_id, question_items.c.position == 0)


def _answer_log(connection: Connection, campaign_id: int) -> AnswerLog:
    live = (
        select(
            answers.c.id,
            question_items.c.item,
            answers.c.annotator,
            answers.c.time,
            answers.c.seconds,
            answers.c.at_random,
            # Few values are distinct, so each is parsed once, below.
            cast(answers.c.value, Text),
        )
        .join_from(answers, question_items, subject_of(answers.c.question_id))
        .where(answers.c.campaign_id == campaign_id, answers.c.superseded_at.is_(None))
    )
    parse = cache(json.loads)
    blocks = [np.empty((6, 0))]
    values: list[Any] = []
    for rows in connection.execute(live).partitions(_ROWS_AT_ONCE):
        *numbers, texts = zip(*rows, strict=True)
        blocks.append(np.array(numbers, dtype=np.float64))
        values += map(parse, texts)
    table = np.concatenate(blocks, axis=1)
    order = np.lexsort((table[0], table[3]))
    _, item, annotator, time, seconds, at_random = table[:, order]
    return AnswerLog(
        item=item.astype(np.int64),
        annotator=annotator.astype(np.int64),
        value=[values[row] for row in order.tolist()],
        time=time,
        seconds=seconds,
        at_random=at_random.astype(bool),
    )


def _pairs(connection: Connection, campaign_id: int, states: Sequence[TaskState]) -> Ints:
    rows = connection.execute(
        select(question_items.c.item, tasks.c.annotator)
        .join_from(tasks, question_items, subject_of(tasks.c.question_id))
        .where(tasks.c.campaign_id == campaign_id, tasks.c.state.in_(states))
    )
    return np.array([tuple(row) for row in rows], dtype=np.int64).reshape(-1, 2)

"""Campaigns, their items and annotators, and everything that the loop records."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "campaigns",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("budget", sa.BigInteger(), nullable=False),
        sa.Column("spent", sa.BigInteger(), nullable=False),
        sa.Column("reserved", sa.BigInteger(), nullable=False),
        sa.Column("n_items", sa.Integer(), nullable=False),
        sa.Column("n_annotators", sa.Integer(), nullable=False),
        sa.Column("n_answers", sa.BigInteger(), nullable=False),
        sa.Column("n_open", sa.Integer(), nullable=False),
        sa.Column("next_expiry", sa.Double(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("plan_id", sa.Text(), nullable=True),
        sa.Column("plan_revision", sa.BigInteger(), nullable=False),
        sa.Column("plan_settings", sa.Text(), nullable=True),
        sa.Column("changed_revision", sa.BigInteger(), nullable=False),
        sa.Column("wanted_revision", sa.BigInteger(), nullable=False),
        sa.Column("claim_id", sa.Text(), nullable=True),
        sa.Column("claimed_until", sa.Double(), nullable=False),
        sa.CheckConstraint("spent + reserved <= budget", name="ck_campaigns_within_budget"),
        sa.PrimaryKeyConstraint("id", name="pk_campaigns"),
        sa.UniqueConstraint("name", name="uq_campaigns_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runners",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("queues", sa.JSON(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runners"),
        info={"transient": True},
    )
    op.create_table(
        "annotators",
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=True),
        sa.Column("price", sa.BigInteger(), nullable=True),
        sa.Column("wage", sa.BigInteger(), nullable=True),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("pause_reason", sa.Text(), nullable=True),
        sa.Column("reinstated_at", sa.Double(), nullable=True),
        sa.Column("n_answers", sa.BigInteger(), nullable=False),
        sa.Column("earned", sa.BigInteger(), nullable=False),
        sa.Column("paid_until", sa.Double(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("next_call_at", sa.Double(), nullable=False),
        sa.Column("needs", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_annotators_campaigns"),
        sa.PrimaryKeyConstraint("campaign_id", "number", name="pk_annotators"),
        sa.UniqueConstraint("campaign_id", "name", name="uq_annotators_campaign_id_name"),
        sa.UniqueConstraint("token_hash", name="uq_annotators_token_hash"),
    )
    op.create_table(
        "events",
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_events_campaigns"),
        sa.PrimaryKeyConstraint("campaign_id", "revision", name="pk_events"),
    )
    op.create_table(
        "items",
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_items_campaigns"),
        sa.PrimaryKeyConstraint("campaign_id", "number", name="pk_items"),
        sa.UniqueConstraint("campaign_id", "name", name="uq_items_campaign_id_name"),
    )
    op.create_index("ix_items_campaign_id_digest", "items", ["campaign_id", "digest"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("claim_id", sa.Text(), nullable=True),
        sa.Column("claimed_until", sa.Double(), nullable=False),
        sa.Column("starts", sa.Integer(), nullable=False),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_jobs_campaigns"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("campaign_id", "kind", "key", name="uq_jobs_campaign_id_kind_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_due_at", "jobs", ["due_at"], unique=False)
    op.create_table(
        "plans",
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("plan_id", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_plans_campaigns"),
        sa.PrimaryKeyConstraint("campaign_id", "plan_id", "part", name="pk_plans"),
    )
    op.create_table(
        "questions",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_questions_campaigns"),
        sa.PrimaryKeyConstraint("id", name="pk_questions"),
        sa.UniqueConstraint("campaign_id", "type", "key", name="uq_questions_campaign_id_type_key"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_webhooks_campaigns"),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
        sa.UniqueConstraint("campaign_id", "url", name="uq_webhooks_campaign_id_url"),
    )
    op.create_table(
        "job_files",
        sa.Column("job_id", SERIAL, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_job_files_campaigns"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_job_files_jobs"),
        sa.PrimaryKeyConstraint("job_id", "part", name="pk_job_files"),
    )
    op.create_index("ix_job_files_campaign_id", "job_files", ["campaign_id"], unique=False)
    op.create_table(
        "media",
        sa.Column("campaign_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("mime", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id", "item"], ["items.campaign_id", "items.number"], name="fk_media_items"
        ),
        sa.PrimaryKeyConstraint("campaign_id", "item", "field", name="pk_media"),
    )
    op.create_table(
        "question_items",
        sa.Column("question_id", SERIAL, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("item", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id", "item"],
            ["items.campaign_id", "items.number"],
            name="fk_question_items_items",
        ),
        sa.ForeignKeyConstraint(
            ["question_id"], ["questions.id"], name="fk_question_items_questions"
        ),
        sa.PrimaryKeyConstraint("question_id", "position", name="pk_question_items"),
    )
    op.create_index(
        "ix_question_items_campaign_id_item",
        "question_items",
        ["campaign_id", "item"],
        unique=False,
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("question_id", SERIAL, nullable=False),
        sa.Column("annotator", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at_random", sa.Boolean(), nullable=False),
        sa.Column("price", sa.BigInteger(), nullable=False),
        sa.Column("wage", sa.BigInteger(), nullable=True),
        sa.Column("leased_at", sa.Double(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("faults", sa.Integer(), nullable=False),
        sa.Column("in_flight", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id", "annotator"],
            ["annotators.campaign_id", "annotators.number"],
            name="fk_tasks_annotators",
        ),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name="fk_tasks_questions"),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sa.UniqueConstraint("question_id", "annotator", name="uq_tasks_question_id_annotator"),
    )
    op.create_index(
        "ix_tasks_campaign_id_annotator_state_changed_at",
        "tasks",
        ["campaign_id", "annotator", "state", "changed_at"],
        unique=False,
    )
    op.create_index(
        "ix_tasks_campaign_id_state_expires_at",
        "tasks",
        ["campaign_id", "state", "expires_at"],
        unique=False,
    )
    op.create_table(
        "truths",
        sa.Column("campaign_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("item", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id", "item"], ["items.campaign_id", "items.number"], name="fk_truths_items"
        ),
        sa.PrimaryKeyConstraint("campaign_id", "item", "source", name="pk_truths"),
    )
    op.create_table(
        "answers",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("question_id", SERIAL, nullable=False),
        sa.Column("annotator", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("at_random", sa.Boolean(), nullable=False),
        sa.Column("superseded_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["campaign_id", "annotator"],
            ["annotators.campaign_id", "annotators.number"],
            name="fk_answers_annotators",
        ),
        sa.ForeignKeyConstraint(["question_id"], ["questions.id"], name="fk_answers_questions"),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name="fk_answers_tasks"),
        sa.PrimaryKeyConstraint("id", name="pk_answers"),
    )
    op.create_index(
        "ix_answers_campaign_id_annotator", "answers", ["campaign_id", "annotator"], unique=False
    )
    op.create_index("ix_answers_question_id", "answers", ["question_id"], unique=False)
    op.create_index("ix_answers_task_id", "answers", ["task_id"], unique=False)
    op.create_index(
        "uq_answers_live",
        "answers",
        ["question_id", "annotator"],
        unique=True,
        sqlite_where=sa.text("superseded_at IS NULL"),
        postgresql_where=sa.text("superseded_at IS NULL"),
    )
    op.create_table(
        "flags",
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["campaign_id"], ["campaigns.id"], name="fk_flags_campaigns"),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name="fk_flags_tasks"),
        sa.PrimaryKeyConstraint("task_id", name="pk_flags"),
    )
    op.create_index("ix_flags_campaign_id", "flags", ["campaign_id"], unique=False)
    op.create_table(
        "ledger",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("campaign_id", sa.Integer(), nullable=False),
        sa.Column("annotator", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["campaign_id", "annotator"],
            ["annotators.campaign_id", "annotators.number"],
            name="fk_ledger_annotators",
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name="fk_ledger_tasks"),
        sa.PrimaryKeyConstraint("id", name="pk_ledger"),
        sa.UniqueConstraint("task_id", "attempt", name="uq_ledger_task_id_attempt"),
    )
    op.create_index(
        "ix_ledger_campaign_id_annotator", "ledger", ["campaign_id", "annotator"], unique=False
    )

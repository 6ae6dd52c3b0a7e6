"""Creating a campaign."""

import re
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Unpack

from sqlalchemy import exc, insert

from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.item_import import staged, store_items
from crowdal.campaigns.settings import Choices, Settings, checked_name, revise_settings
from crowdal.errors import ConflictError, InputError
from crowdal.formats.items import Items, choose_columns, read_items
from crowdal.formats.names import listed
from crowdal.money import Amount, to_millionths
from crowdal.questions.kinds import label_type
from crowdal.store.schema import open_database
from crowdal.store.tables import campaigns


class Blueprint(Choices, total=False):
    """The settings of a new campaign: those that can change later, and these, which cannot."""

    kind: str
    show: str | Sequence[str]
    features: str | Sequence[str]
    # The column of known labels.
    gold: str
    currency: str


def create_campaign(
    database_url: str | None,
    name: str,
    source: Any,
    classes: Sequence[str],
    budget: Amount,
    **blueprint: Unpack[Blueprint],
) -> tuple[Settings, int]:
    """Return the settings and the number of items.

    Everything is checked first, so that a mistake leaves nothing behind, not even a database.
    """
    _check_name(name)
    millionths = to_millionths(budget, "budget")
    new_items = read_items(source, blueprint.get("gold"))
    settings = _settings(new_items, classes, dict(blueprint))
    with (
        staged(new_items, settings) as stage,
        closing(open_database(database_url, create=True)) as database,
        database.write(bulk=True) as connection,
    ):
        now = time.time()
        row = {
            "name": name,
            "settings": settings.to_json(),
            "budget": millionths,
            "created_at": now,
        }
        try:
            campaign_id = connection.execute(
                insert(campaigns).values(row).returning(campaigns.c.id)
            ).scalar_one()
        except exc.IntegrityError:
            raise ConflictError(
                f"There is already a campaign {name!r}; choose another name, "
                "or use `crowdal campaign add-items`."
            ) from None
        books = Books.open(connection, campaign_row(connection, campaign_id), now)
        store_items(books, stage)
        books.close()
    return settings, books.n_items


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InputError(
            f"{name!r} cannot name a campaign, as the name goes into links: "
            "use up to 64 letters, digits, '_', '-' and '.'."
        )


def _settings(source: Items, classes: Sequence[str], choices: dict[str, Any]) -> Settings:
    if isinstance(classes, str):
        raise InputError("Give the classes as a list of names, not as one string.")
    labels = label_type(choices.pop("kind", "single-choice"), classes)
    show = _shown_columns(source, choices.pop("show", None))
    features = source.feature_columns(choices.pop("features", None), show)
    currency = choices.pop("currency", None)
    if currency is not None:
        currency = checked_name(currency, "currency")
        if "price" not in choices and "wage" not in choices:
            raise InputError(f"Say what an answer costs in {currency}, with --price or --wage.")
    settings = Settings(
        kind=labels.kind,
        classes=list(labels.classes),
        show=show,
        features=features,
        media=source.media_kinds(list(dict.fromkeys(show + features))),
        gold_column=choices.pop("gold", None),
        currency=currency,
    )
    return revise_settings(settings, **choices)


def _shown_columns(source: Items, wanted: str | Sequence[str] | None) -> list[str]:
    available = list(source.columns)
    shown = source.default_shown() if wanted is None else choose_columns(wanted, available)
    if not shown:
        raise InputError(
            f"Say which columns annotators see, with --show; the items have: {listed(available)}."
        )
    return shown

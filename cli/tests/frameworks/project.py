"""A Django project in memory, and the rows that every flow loads."""

from datetime import date
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command

BOOKS = [
    {"title": "The Sea Wolf", "author": "London", "pages": 366, "published": date(1904, 10, 1)},
    {"title": "The Call of the Wild", "author": "London", "pages": 232, "published": date(1903, 7, 1)},
    {"title": "Twenty Thousand Leagues Under the Sea", "author": "Verne", "pages": 426, "published": date(1870, 6, 1)},
    {"title": "Emma", "author": "Austen", "pages": 474, "published": date(1815, 12, 23)},
]


def start(apps: list[str], own_settings: dict[str, Any]) -> None:
    settings.configure(
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        INSTALLED_APPS=["django.contrib.contenttypes", *apps],
        **own_settings,
    )
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)

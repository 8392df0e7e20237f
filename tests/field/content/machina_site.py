"""django-machina with its own templates, in the working folder. It serves topics.json."""

import datetime
import json
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import django
import machina
from django.conf import settings

APPS = (
    "forum forum_conversation forum_conversation.forum_attachments forum_conversation.forum_polls"
)
MORE_APPS = "forum_feeds forum_moderation forum_search forum_tracking forum_member forum_permission"
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "machina.core.context_processors.metadata",
]
settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    STATICFILES_DIRS=[machina.MACHINA_MAIN_STATIC_DIR],
    INSTALLED_APPS=[
        *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions", "staticfiles")),
        *("mptt", "haystack", "widget_tweaks", "machina"),
        *(f"machina.apps.{name}" for name in f"{APPS} {MORE_APPS}".split()),
    ],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "forum.db"}},
    CACHES={
        name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
        for name in ("default", "machina_attachments")
    },
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "machina.apps.forum_permission.middleware.ForumPermissionMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "DIRS": [machina.MACHINA_MAIN_TEMPLATE_DIR],
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
    MACHINA_MARKUP_LANGUAGE=(
        "machina.core.markdown.markdown",
        {"safe_mode": True, "extras": ["tables", "fenced-code-blocks"]},
    ),
)
urlpatterns = []


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def fill(topics):
    from django.contrib.auth.models import AnonymousUser, User
    from machina.apps.forum.models import Forum
    from machina.apps.forum_conversation.models import Post, Topic
    from machina.apps.forum_permission.shortcuts import assign_perm

    forum = Forum.objects.create(name="Harbour", type=Forum.FORUM_POST)
    for permission in ("can_see_forum", "can_read_forum"):
        assign_perm(permission, AnonymousUser(), forum)
    for subject, posts in topics:
        topic = Topic.objects.create(forum=forum, subject=subject, type=0, status=0)
        for name, text in posts:
            poster = User.objects.get_or_create(username=name)[0]
            Post.objects.create(topic=topic, poster=poster, subject=subject, content=text)
    for post in Post.objects.all():
        created = datetime.datetime(2024, 3, 5, 10, post.pk % 60)
        Post.objects.filter(pk=post.pk).update(created=created)


def main():
    django.setup()
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path

    urlpatterns.append(path("", include("machina.urls")))
    call_command("migrate", verbosity=0)
    fill(json.loads(Path("topics.json").read_text()))
    server = make_server("127.0.0.1", 0, StaticFilesHandler(get_wsgi_application()), Server)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()

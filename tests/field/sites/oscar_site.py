"""django-oscar with its own templates, in the working folder: `migrate`, or serve products.json."""

import json
import sys
from decimal import Decimal
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import django
import oscar
from django.conf import settings
from oscar import defaults

PROCESSORS = [
    "django.template.context_processors.request",
    "django.template.context_processors.i18n",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.apps.communication.notifications.context_processors.notifications",
    "oscar.core.context_processors.metadata",
]
settings.configure(
    **{name: value for name, value in vars(defaults).items() if name.startswith("OSCAR_")},
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    SITE_ID=1,
    STATIC_URL="/static/",
    MEDIA_URL="/media/",
    MEDIA_ROOT="media",
    INSTALLED_APPS=[*oscar.INSTALLED_APPS, "sorl.thumbnail"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}},
    HAYSTACK_CONNECTIONS={
        "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}
    },
    AUTHENTICATION_BACKENDS=["oscar.apps.customer.auth_backends.EmailBackend"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
)
urlpatterns = []


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def stock(products):
    from oscar.apps.catalogue.categories import create_from_breadcrumbs
    from oscar.apps.catalogue.models import Product, ProductClass
    from oscar.apps.partner.models import Partner

    kind, partner = ProductClass.objects.create(name="Gear"), Partner.objects.create(name="Yard")
    for each in products:
        fields = {name: each[name] for name in ("title", "upc", "description")}
        product = Product.objects.create(product_class=kind, **fields)
        product.categories.add(create_from_breadcrumbs(each["category"]))
        product.stockrecords.create(
            partner=partner,
            partner_sku=each["upc"],
            price=Decimal(each["price"]),
            num_in_stock=each["stock"],
        )


def main():
    django.setup()
    from django.apps import apps
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.db import transaction
    from django.urls import include, path

    urlpatterns.append(path("i18n/", include("django.conf.urls.i18n")))
    urlpatterns.append(path("", include(apps.get_app_config("oscar").urls[0])))
    if sys.argv[1:] == ["migrate"]:
        call_command("migrate", verbosity=0)
        return
    with transaction.atomic():
        stock(json.loads(Path("products.json").read_text()))
    call_command("rebuild_index", interactive=False, verbosity=0)
    server = make_server("127.0.0.1", 0, StaticFilesHandler(get_wsgi_application()), Server)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()

PYTHON ?= python3
BIN := .venv/bin
SYSTEM_PYTHON ?= /usr/bin/python3
NEWEST := 3.14

# What the tests drive besides Chromium, by Debian's names.
TEST_PACKAGES := xvfb xauth xdotool openssh-client openssh-server tinyproxy-bin microsocks \
	iproute2 openssl fonts-liberation git curl wget
FIELD_PACKAGES := nginx-light apache2-bin debian-handbook webext-ublock-origin-firefox \
	mediawiki dokuwiki php-cli php-sqlite3 php-xml faketime
WINDOWS_PACKAGES := wine wine64
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The tests start Python thousands of times, and each start would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

PYTEST := -n 3 --dist loadfile
# What other Pythons run: all that needs no browser, and the client's core on asyncio.
OTHER_PYTHONS := $(PYTEST) -m "not browser or core and not field" -k "not trio and not chaos"

# Debian's manuals, which some benchmarks read.
MANUALS := python3.11-doc postgresql-doc-15 git-doc sqlite3-doc libglib2.0-doc libeigen3-doc \
	python-django-doc mkdocs-doc apache2-doc cargo-doc
# Each prints its figures, and they run one after another.
BENCHMARKS := side_by_side features whole_job rendering settling growth snapshots policy_cost streams \
	agent_answers late_changes agent_command miniwob live_status frontier long_crawl service_load service_markdown chaos

.PHONY: setup demo test test-more quick test-system-python test-newest-python wheels fresh lint \
	test-windows test-packages field bench docs lock

# It contacts no host of Google's. Where packages cannot serve, run `install-browser` once yourself.
setup: .venv/installed
	$(BIN)/sketerm-async install-browser $(if $(SKETERM_BROWSER_MIRROR),,--no-download)

demo: setup
	$(BIN)/python examples/demo.py $(if $(URL),"$$URL")

test: setup test-packages lint
	$(BIN)/pytest $(PYTEST) -m "not field"

# Other people's software, the judges that take long, the wheels, other Pythons, and Windows.
# `field` and `wheels` mostly wait for a package index, so they run side by side.
test-more: setup test-packages
	$(MAKE) -j 2 field wheels docs
	$(BIN)/pytest $(PYTEST) -m field
	$(MAKE) test-system-python test-newest-python test-windows

quick: .venv/installed
	$(BIN)/pytest $(PYTEST) -m "not browser"

# A distribution's own Python is often an early patch release, with faults that later ones lack.
test-system-python: setup test-packages
	@if $(SYSTEM_PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then \
		.ci/as-ordinary-user $(SYSTEM_PYTHON) $(OTHER_PYTHONS); \
	else echo "NOT RUN: the tests on $(SYSTEM_PYTHON), which is not Python 3.11 or later"; fi

test-newest-python: setup test-packages
	@set -e; python=$$(command -v python$(NEWEST) || true); \
	"$$python" -c '' 2>/dev/null || python=.venv/python$(NEWEST)/bin/python; \
	if ! test -x "$$python" && command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$$PWD/.venv/python$(NEWEST)" --override-channels \
			-c conda-forge python=$(NEWEST); fi; \
	if test -x "$$python"; then \
		test -d .venv/newest || $(BIN)/uv venv --quiet --python "$$python" .venv/newest; \
		$(BIN)/uv pip install --quiet --python .venv/newest -r requirements.lock -e .; \
		.venv/newest/bin/python --version; .venv/newest/bin/pytest $(OTHER_PYTHONS); \
	else echo "NOT RUN: the tests on Python $(NEWEST), as neither it nor micromamba is here"; fi

# Windows' own CPython, from conda-forge, under Wine. ARGS are pytest's.
test-windows: setup
	@set -e; if test "$$(uname -sm)" = "Linux x86_64" && command -v micromamba >/dev/null; then \
		$(MAKE) -s test-packages TEST_PACKAGES="$(WINDOWS_PACKAGES)"; \
		$(BIN)/python -m tests.windows.rig.run $(ARGS); \
	else echo "NOT RUN: the tests on Windows, which need Linux on x86-64 and micromamba"; fi

wheels: .venv/installed
	$(BIN)/python -m tests.installing.wheels

# Needs root, and Debian's mirror.
fresh: setup
	command -v debootstrap || test -x /usr/sbin/debootstrap || $(SUDO) apt-get install -y debootstrap
	$(SUDO) $(BIN)/python -m tests.installing.fresh

field: .venv/installed
	$(MAKE) test-packages TEST_PACKAGES="$(TEST_PACKAGES) $(FIELD_PACKAGES)"
	$(BIN)/python -m tests.field.installs

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

test-packages:
	@if ! command -v dpkg >/dev/null; then echo "The tests also need: $(TEST_PACKAGES) npm"; \
	else wanted="$(TEST_PACKAGES) $$(command -v npm >/dev/null || echo npm)"; \
		dpkg -s $$wanted >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$wanted; }; \
	fi

# The peers have an environment of their own. Bytecode is compiled, as an installer would.
bench: setup
	$(MAKE) test-packages TEST_PACKAGES="$(TEST_PACKAGES) $(FIELD_PACKAGES) $(MANUALS)"
	test -d .venv/bench || $(BIN)/uv venv --quiet --python $(BIN)/python .venv/bench
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/bench --group bench -e '.[all]'
	.venv/bench/bin/python -m compileall -q sketerm_async
	@status=0; for name in $(BENCHMARKS); do echo; echo "## $$name"; \
		.venv/bench/bin/python benchmarks/$$name.py || status=1; done; exit $$status

docs: .venv/installed
	$(BIN)/python docs/_tools/reference.py
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/_tools \
		--doctree-dir build/doctrees . build/site
	@echo "The manual is build/site/index.html"

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.lock -e .
	touch $@

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --all-extras \
		--group dev --group docs --custom-compile-command "make lock" pyproject.toml -o requirements.lock

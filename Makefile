PYTHON ?= python3
BIN := .venv/bin

# What the tests drive besides Chromium, by Debian's names.
TEST_PACKAGES := xvfb xauth xdotool openssh-client openssh-server tinyproxy-bin microsocks \
	iproute2 fonts-liberation git
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: setup demo test lint test-packages lock

setup: .venv/installed
	$(BIN)/sketerm-async install-browser

demo: setup
	$(BIN)/python examples/demo.py $(if $(URL),"$$URL")

test: setup test-packages lint
	$(BIN)/pytest -n 3 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-packages:
	@if ! command -v dpkg >/dev/null; then echo "The tests also need: $(TEST_PACKAGES) npm"; \
	else wanted="$(TEST_PACKAGES) $$(command -v npm >/dev/null || echo npm)"; \
		dpkg -s $$wanted >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$wanted; }; \
	fi

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.lock -e .
	touch $@

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --all-extras \
		--group dev --custom-compile-command "make lock" pyproject.toml -o requirements.lock

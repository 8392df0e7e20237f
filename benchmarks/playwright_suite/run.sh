#!/bin/sh
# Runs the async tests of microsoft/playwright-python against sketerm_async.
#
# usage: run.sh TESTS [test_file.py ...]
#   TESTS    playwright-python's unpacked tests/ folder
#   PYTHON   a Python with sketerm_async and requirements.txt (default: python)
#   RESULTS  gets a line of JSON for each test, and RESULTS.log pytest's output
#   ONLY     a file of test ids, one a line, to run alone
#
# A few of the tests name outside hosts. No name resolves for Chromium but localhost; to rule out
# every other way, run this in a network namespace that has only loopback.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
tests=$(cd "$1" && pwd)
shift
PYTHON=${PYTHON:-python}
case $PYTHON in /*) ;; */*) PYTHON=$PWD/$PYTHON ;; esac
RESULTS=${RESULTS:-$(mktemp)}
case $RESULTS in /*) ;; *) RESULTS=$PWD/$RESULTS ;; esac
export RESULTS
: > "$RESULTS"

names=${*:-$(grep -v '^#' "$here/files.txt")}
set --
for name in $names; do set -- "$@" "$tests/async/$name"; done

cd "$tests/.."
PYTHONPATH="$here${PYTHONPATH:+:$PYTHONPATH}" "$PYTHON" -m pytest -c "$here/pytest.ini" \
    --rootdir . --confcutdir . -p verdicts --browser chromium --continue-on-collection-errors \
    "$@" > "$RESULTS.log" 2>&1 || true
"$PYTHON" "$here/tally.py" "$RESULTS"

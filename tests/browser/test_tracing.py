import logging

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from sketerm_async import FailedError


async def test_each_call_is_a_span_and_a_log_line_without_secrets(
    browser, site, caplog, monkeypatch
):
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    site.add("/", "x")
    caplog.set_level(logging.DEBUG, "sketerm_async")
    with provider.get_tracer("test").start_as_current_span("job") as job:
        page = await browser.new_page(site.url("/?token=hunter2"))
        with pytest.raises(FailedError, match="hunter2"):
            await page.evaluate("secret => { throw secret }", "hunter2")
    opened, failed, _ = exporter.get_finished_spans()
    assert (opened.name, failed.name) == ("tools/call web_open", "tools/call web_eval")
    assert opened.parent == failed.parent == job.get_span_context()
    assert failed.status.status_code is trace.StatusCode.ERROR
    assert failed.attributes["error.type"] == "FailedError"
    assert f"web_eval on page {page.handle}: FailedError" in caplog.text
    assert "hunter2" not in caplog.text + opened.to_json() + failed.to_json()

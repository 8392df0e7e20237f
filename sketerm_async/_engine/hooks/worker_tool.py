"""The `web_workers` tool."""

from ..._wire.arguments.hooks import WorkerFacts, WorkersArguments, WorkersResult
from ..._wire.codec import decode
from ..._wire.errors import FailedError, NotFoundError
from ..._wire.page.evaluation import read_answer, sources
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import DevToolsError, Target
from ..core.registry import tool
from ..core.tab import Tab
from .workers import Workers


def worker_facts(target: Target) -> WorkerFacts:
    return WorkerFacts(id=target.id, url=without_credentials(target.info.url))


@tool(WorkersArguments, ordered=False)
async def web_workers(tab: Tab, arguments: WorkersArguments) -> WorkersResult:
    """List the tab's workers, or run a script in one."""
    workers = {each.id: each for each in tab.targets.values() if each.type == "worker"}
    if arguments.worker is None:
        return WorkersResult(workers=list(map(worker_facts, tab.feature(Workers).running.values())))
    for source in sources(arguments.code, arguments.args or []):
        command = cdp.Runtime.Evaluate(
            source,
            await_promise=True,
            timeout=arguments.timeout_ms + 50,
            allow_unsafe_eval_blocked_by_csp=True,
        )
        try:
            reply = await workers[arguments.worker].session.send(command)
        except (KeyError, DevToolsError):
            raise NotFoundError("the worker has ended") from None
        if not reply.exception_details:
            return WorkersResult(value=decode(read_answer(reply.result.value).json))
    raise FailedError(f"the script could not be run: {reply.result.description}")

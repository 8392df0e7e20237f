"""A tab's dedicated workers: the `web_workers` tool."""

from collections.abc import Callable

from ..._wire.arguments.hooks import WorkerFacts, WorkersArguments, WorkersResult
from ..._wire.codec import decode
from ..._wire.errors import FailedError, NotFoundError
from ..._wire.page.evaluation import read_answer, sources
from ..._wire.page.navigation import without_credentials
from .. import cdp
from ..chromium.devtools import DevToolsError, Target
from ..core.registry import tool
from ..core.tab import Feature, Tab


def worker_facts(target: Target) -> WorkerFacts:
    return WorkerFacts(id=target.id, url=without_credentials(target.info.url))


class Workers(Feature):
    """`running` has the workers whose own script has run, by target id."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.running: dict[str, Target] = {}
        # Each gets a worker, and whether it has started or else ended.
        self.on_change: list[Callable[[Target, bool], None]] = []

    def attach(self, target: Target) -> None:
        target.session.on(cdp.Target.DetachedFromTarget, self._target_left)
        if target.type == "worker":
            target.session.on(cdp.Inspector.WorkerScriptLoaded, lambda _: self._started(target))

    def _started(self, worker: Target) -> None:
        self.running[worker.id] = worker
        for callback in self.on_change:
            callback(worker, True)

    def _target_left(self, event: cdp.Target.DetachedFromTarget) -> None:
        for worker in [each for each in self.running.values() if each.session.ended]:
            del self.running[worker.id]
            for callback in self.on_change:
                callback(worker, False)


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

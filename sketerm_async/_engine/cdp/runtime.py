"""Scripts, their values and their console."""

from collections.abc import Sequence
from typing import Any

from msgspec import field

from .base import Command, Data, Event


class PropertyPreview(Data):
    name: str
    type: str
    value: str = ""


class ObjectPreview(Data):
    overflow: bool
    properties: tuple[PropertyPreview, ...]


class DeepValue(Data):
    type: str
    value: Any = None


class RemoteObject(Data):
    type: str
    subtype: str | None = None
    value: Any = None
    description: str | None = None
    object_id: str = ""
    preview: ObjectPreview | None = None
    deep_serialized_value: DeepValue | None = None


class CallArgument(Data):
    value: Any = None
    object_id: str | None = None


class ExecutionContext(Data):
    id: int
    aux_data: dict[str, Any] = field(default_factory=dict)


class CallFrame(Data):
    url: str
    line_number: int
    column_number: int


class StackTrace(Data):
    call_frames: tuple[CallFrame, ...]


class ExceptionDetails(Data):
    text: str
    line_number: int = 0
    column_number: int = 0
    url: str = ""
    exception: RemoteObject | None = None


class LogEntry(Data):
    source: str
    level: str
    text: str
    timestamp: float
    url: str = ""


class Evaluation(Data):
    result: RemoteObject
    exception_details: ExceptionDetails | None = None


class ScriptSource(Data):
    script_source: str


class CoverageRange(Data):
    start_offset: int
    end_offset: int
    count: int


class FunctionCoverage(Data):
    function_name: str
    ranges: tuple[CoverageRange, ...]
    is_block_coverage: bool


class ScriptCoverage(Data):
    script_id: str
    url: str
    functions: tuple[FunctionCoverage, ...]


class Coverage(Data):
    result: tuple[ScriptCoverage, ...]


class Profiler:
    class Disable(Command[None]): ...

    class Enable(Command[None]): ...

    class StartPreciseCoverage(Command[None]):
        call_count: bool | None = None
        detailed: bool | None = None

    class StopPreciseCoverage(Command[None]): ...

    class TakePreciseCoverage(Command[Coverage]): ...


class Debugger:
    class Disable(Command[None]): ...

    class Enable(Command[None]):
        max_scripts_cache_size: float | None = None

    class GetScriptSource(Command[ScriptSource]):
        script_id: str

    class Resume(Command[None]): ...

    class SetSkipAllPauses(Command[None]):
        skip: bool

    class SetInstrumentationBreakpoint(Command[None]):
        instrumentation: str

    class Paused(Event): ...

    class ScriptParsed(Event):
        script_id: str
        url: str
        execution_context_id: int
        length: int = 0
        execution_context_aux_data: dict[str, Any] = field(default_factory=dict)


class HeapProfiler:
    class CollectGarbage(Command[None]): ...


class Log:
    class Enable(Command[None]): ...

    class EntryAdded(Event):
        entry: LogEntry


class Runtime:
    class AddBinding(Command[None]):
        name: str
        execution_context_name: str | None = None

    class CallFunctionOn(Command[Evaluation]):
        function_declaration: str
        object_id: str | None = None
        arguments: Sequence[CallArgument] | None = None
        return_by_value: bool | None = None
        user_gesture: bool | None = None
        await_promise: bool | None = None
        execution_context_id: int | None = None
        object_group: str | None = None
        serialization_options: dict[str, Any] | None = None

    class Enable(Command[None]): ...

    class Evaluate(Command[Evaluation]):
        expression: str
        silent: bool | None = None
        context_id: int | None = None
        return_by_value: bool | None = None
        user_gesture: bool | None = None
        await_promise: bool | None = None
        timeout: float | None = None
        disable_breaks: bool | None = None
        allow_unsafe_eval_blocked_by_csp: bool | None = field(
            default=None, name="allowUnsafeEvalBlockedByCSP"
        )

    class ReleaseObject(Command[None]):
        object_id: str

    class ReleaseObjectGroup(Command[None]):
        object_group: str

    class RemoveBinding(Command[None]):
        name: str

    class RunIfWaitingForDebugger(Command[None]): ...

    class TerminateExecution(Command[None]): ...

    class BindingCalled(Event):
        name: str
        payload: str
        execution_context_id: int

    class ConsoleAPICalled(Event):
        type: str
        args: tuple[RemoteObject, ...]
        timestamp: float
        stack_trace: StackTrace | None = None

    class ExecutionContextCreated(Event):
        context: ExecutionContext

    class ExceptionThrown(Event):
        timestamp: float
        exception_details: ExceptionDetails

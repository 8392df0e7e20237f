from ._script import Call as Call
from ._script import Stall as Stall
from ._server import ScriptedSketerm as ScriptedSketerm
from ._stream import ScriptedStream as ScriptedStream
from ._stream import StreamMessage as StreamMessage
from ._tab import ScriptedTab as ScriptedTab
from ._transport import MemoryTransport as MemoryTransport
from ._transport import memory_transport_pair as memory_transport_pair

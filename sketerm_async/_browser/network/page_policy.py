"""`page.policy`."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..._wire.arguments.network import PolicyArguments, PolicySetArguments
from ..._wire.codec import parse
from ..._wire.errors import InvalidArgsError, ProtocolMismatchError, RefusedError
from ..._wire.network.kinds import BlockReason
from ..._wire.network.policy import (
    ENGINE_FIELDS,
    NetworkPolicy,
    check_field,
    fields_to_wire,
    policy_from_echo,
    policy_request,
)
from ..._wire.network.policy_rules import attests_untrusted
from ..._wire.public import public
from ..base.backend import Backend
from ..base.core import PageCore, read


@public
class PolicyStatus(msgspec.Struct, frozen=True, kw_only=True):
    """A page's network policy and its usage so far. A page and its popups share both.

    Attributes:
        active: Whether a policy is in force.
        policy: That policy, with the default host filled in and any `tighten` applied.
        source: Where it came from: `"call"`, `"profile_default"` or `"none"`.
        serial: A number that changes whenever the policy does.
        requests: How many requests were allowed, each redirect hop included.
        bytes: How many bytes were received.
        navigations: How many top-level navigations were allowed.
        time_left: Seconds until the deadline, or None without one.
        exhausted: The first budget that ran out, if any.
        denied: The number of refused requests for each reason.
        enforced: The protections that the server confirms for an untrusted page.
        durable: Whether the policy survives a restart of the server.
    """

    active: bool
    policy: NetworkPolicy | None = None
    source: str = "none"
    serial: int = 0
    requests: int = 0
    bytes: int = 0
    navigations: int = 0
    time_left: float | None = None
    exhausted: BlockReason | None = None
    denied: Mapping[BlockReason, int] = {}
    enforced: Mapping[str, Any] = {}
    durable: bool = False


@public
class PolicyChange(msgspec.Struct, frozen=True):
    """The result of `PagePolicy.tighten`."""

    policy: NetworkPolicy
    serial: int
    tightened: tuple[str, ...]
    """The fields that became stricter."""
    ignored: tuple[str, ...]
    """The fields that were not changed, because they would have allowed more."""


@public
class PagePolicy:
    """The network policy of an open page, as `Page.policy`. Set one at opening, with `policy=`."""

    def __init__(self, page: PageCore) -> None:
        self._page = page
        self._attested = False

    @property
    def _untrusted(self) -> bool:
        policy = self._page.options.get("policy")
        return policy is not None and policy.untrusted

    @property
    def is_active(self) -> bool:
        """Whether a policy is in force. An untrusted one must have passed its last check."""
        return self._page.has_policy and (self._attested or not self._untrusted)

    @property
    def exhausted(self) -> BlockReason | None:
        """The budget that ran out, as of the last call, if any. The page can then only be read."""
        return self._page.exhausted

    async def status(self) -> PolicyStatus:
        """Return the policy, with its usage and refusals so far.

        For an untrusted page, the server must confirm its isolation again. If it does not, the page
        is closed and this raises `ProtocolMismatchError`.
        """
        whole = await self._page.call(arguments := PolicyArguments(), ordered=False)
        self._attested = attests_untrusted(whole.facts)
        if self._untrusted and not self._attested:
            await self._page.discard()
            raise ProtocolMismatchError("the server did not attest that untrusted mode is enforced")
        answer = read(arguments, whole)
        policy = None if answer.policy is None else read_policy(answer.policy)
        return PolicyStatus(
            active=answer.policy_active is not False,
            policy=policy,
            source=answer.policy_source,
            serial=answer.policy_serial or 0,
            requests=answer.requests or 0,
            bytes=answer.bytes or 0,
            navigations=answer.navigations or 0,
            time_left=(answer.ms_left or 0) / 1000 if policy and policy.deadline else None,
            exhausted=self._page.exhausted,
            denied=answer.denied or {},
            enforced=answer.enforced or {},
            durable=answer.durable,
        )

    async def tighten(self, **fields: Any) -> PolicyChange:
        """Make the policy stricter. It takes `NetworkPolicy`'s fields; the others stay unchanged.

        Host lists and schemes are intersected with the current ones, `block_types` are added, and
        budgets can only be lowered. Raises `RefusedError` if every change would allow more, and
        `ConflictError` if the page has no policy.
        """
        if "untrusted" in fields:
            raise RefusedError("untrusted cannot change on an open page: open another")
        patch = fields_to_wire({name: check_field(name, value) for name, value in fields.items()})
        require_policy_fields(self._page.backend, patch)
        answer = await self._page.run(PolicySetArguments(policy=patch), ordered=False)
        tightened, ignored = (
            tuple(name.removesuffix("_ms") for name in names or ())
            for names in (answer.tightened, answer.ignored)
        )
        return PolicyChange(
            read_policy(answer.policy), answer.policy_serial or 0, tightened, ignored
        )


def policy_argument(backend: Backend, policy: NetworkPolicy) -> dict[str, Any]:
    """A caller's policy as this server takes it."""
    if not isinstance(policy, NetworkPolicy):
        raise InvalidArgsError(f"policy must be a NetworkPolicy, not {type(policy).__name__}")
    wire = policy_request(policy)
    require_policy_fields(backend, wire)
    return wire


def read_policy(echo: object) -> NetworkPolicy:
    try:
        return policy_from_echo(parse(echo, dict[str, Any]))
    except InvalidArgsError as error:
        raise ProtocolMismatchError(f"the server sent a bad policy: {error.message}") from None


def require_policy_fields(backend: Backend, wire: Mapping[str, Any]) -> None:
    for name in ENGINE_FIELDS:
        if name in wire:
            backend.require("egress_gate", f"a policy with {name}, such as public_web(),")

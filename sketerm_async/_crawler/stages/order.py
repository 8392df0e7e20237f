"""The stages, in the order that each of their hooks is called."""

from .base import Stage
from .canonical import CanonicalStage
from .comparison import ComparisonStage
from .depth import DepthStage
from .lastmod import LastmodStage
from .links import LinksStage
from .listings import ListingsStage
from .pruning import PruningStage
from .redirects import RedirectsStage
from .removals import RemovalsStage
from .retry import RetryStage
from .robots import RobotsStage
from .scope import ScopeStage
from .sign_in import SignInStage
from .sitemaps import SitemapsStage
from .verdicts import VerdictsStage

STAGES: tuple[type[Stage], ...] = (
    ListingsStage,
    DepthStage,
    ScopeStage,
    RobotsStage,
    SitemapsStage,
    LastmodStage,
    RedirectsStage,
    VerdictsStage,
    RetryStage,
    SignInStage,
    PruningStage,
    LinksStage,
    CanonicalStage,
    ComparisonStage,
    RemovalsStage,
)

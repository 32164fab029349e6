"""The optional methods and attributes of plugins."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import attrs
import numpy as np

from anchornet.arrays import BoolArray, FloatArray, IntArray
from anchornet.data.dataset import Dataset
from anchornet.data.marginal import Marginal
from anchornet.data.variable import Kind
from anchornet.graphs.dag import Dag
from anchornet.graphs.rules import Rules
from anchornet.protocols.imputer import FittedImputer, Imputer
from anchornet.protocols.model import NodeModel
from anchornet.protocols.score import AdaptivePrior

if TYPE_CHECKING:
    from anchornet.learning.context import Context
    from anchornet.learning.scorer import Scorer


@runtime_checkable
class SupportsDataCheck(Protocol):
    """Any plugin that cannot use all data."""

    def check(self, data: Dataset) -> None:
        """Raise `AnchornetError` if `data` is unsuitable. It is called before work starts."""


@runtime_checkable
class SupportsRuleCheck(Protocol):
    """A search that cannot handle all constraints or sizes."""

    def check_rules(self, rules: Rules) -> None:
        """Raise `AnchornetError` if the search cannot satisfy `rules`."""


@runtime_checkable
class SupportsCandidates(Protocol):
    """A search that is faster if `Rules.candidates` is set."""

    def find_candidates(self, scorer: Scorer, dag: Dag) -> BoolArray:
        """Return the pairs to search in replicates of the data that gave `dag`."""


@runtime_checkable
class SupportsExactAverage(Protocol):
    """A search that averages over all DAGs, which replaces resampling."""

    def compute_arc_probabilities(self, scorer: Scorer) -> FloatArray | None:
        """Return each arc's probability, indexed `[child, parent]`, or None to resample."""


@runtime_checkable
class SupportsTypeLimits(Protocol):
    """A score that has no model for some pairs of types."""

    def allows(self, parent: Kind, child: Kind) -> bool:
        """Return whether a variable of type `parent` may be a parent of one of type `child`."""


@runtime_checkable
class SupportsEdgeTerms(Protocol):
    """A score with its own treatment of the user's priors."""

    def edge_terms(self, rules: Rules) -> FloatArray:
        """Return what each edge adds, indexed `[child, parent]`, instead of ln 2p for a prior p."""


@runtime_checkable
class SupportsAdaptivePrior(Protocol):
    """A score whose edge penalties follow the network found."""

    def adaptive_prior(self, data: Dataset, rules: Rules) -> AdaptivePrior:
        """Return the prior for the first search."""


@runtime_checkable
class SupportsReplicatePrior(Protocol):
    """An adaptive prior that differs between a single fit and the replicates of an average."""

    def for_replicates(self) -> AdaptivePrior:
        """Return the prior that the replicates keep."""


@runtime_checkable
class SupportsWarnings(Protocol):
    """A score that reports on the data."""

    def cautions(self, data: Dataset) -> list[str]:
        """Return warnings about `data` to store with the result."""


@runtime_checkable
class SupportsNodeModels(Protocol):
    """A score with its own parameter estimates."""

    def models_for(self, data: Dataset) -> list[NodeModel]:
        """Return the node models to try before the default ones."""


@runtime_checkable
class SupportsFit(Protocol):
    """An imputer that also serves cross-validation and scikit-learn pipelines."""

    def fit(self, train: Dataset, context: Context) -> FittedImputer:
        """Return an imputer for new rows, estimated from `train`."""


@runtime_checkable
class SupportsSingleImputation(Protocol):
    """An imputer that needs other options when its output is one table."""

    def for_single_table(self) -> Imputer:
        """Return the imputer that `impute` runs instead of this one."""


@runtime_checkable
class SupportsWarmStart(Protocol):
    """An imputer that imputes replicates faster if it starts from the fit to all the rows."""

    def start_from(self, imputed: Dataset, dag: Dag, context: Context) -> Imputer:
        """Return the imputer for replicates, given all the `imputed` rows and their network."""


@runtime_checkable
class SupportsMarginals(Protocol):
    """An imputer that `impute` gives the original units, because it converts scales itself."""

    def impute_with_marginals(
        self, data: Dataset, marginals: Mapping[str, Marginal], context: Context
    ) -> Dataset:
        """Impute `data`, whose variables in `marginals` are not normal."""


class Refinement(NamedTuple):
    """A DAG with bidirected edges, of which each variable has at most one."""

    arcs: IntArray
    is_confounded: BoolArray
    """The rows of `arcs` that stand for a hidden common cause, and not for an arrow."""
    is_ambiguous: BoolArray
    """The rows that such a cause fits at least about as well as an arrow."""

    @classmethod
    def from_arcs(cls, arcs: IntArray) -> Refinement:
        """Return the DAG `arcs` unchanged."""
        return cls(arcs, np.zeros(len(arcs), bool), np.zeros(len(arcs), bool))


@runtime_checkable
class SupportsConfounding(Protocol):
    """A preprocessor that finds pairs with a hidden common cause, if the score has a `scatter`."""

    def find_confounded_pairs(self, arcs: IntArray, data: Dataset, scorer: Scorer) -> Refinement:
        """Refine the DAG `arcs`, which `scorer` found on `data`."""


@attrs.frozen
class PluginTags:
    """The optional attributes of a plugin, with the values that apply if it sets none."""

    handles_weights: bool = False
    """Whether it accepts weighted rows. Otherwise each row is repeated by its weight."""
    preserves_input: bool = False
    """Whether a resampler never writes to its input, which then need not be copied."""
    handles_corrections: bool = False
    """Whether a score reads `Dataset.corrections`, and so fits non-linear edges."""
    assumes_normality: bool = False
    """Whether `impute` preprocesses the data for an imputer by default."""
    citation: str = ""
    """The reference for the report's methods."""
    annotations: tuple[str, ...] = ()
    """The columns that a resampler groups samples by, which are not variables."""
    completions: int | None = 1
    """An imputer's number of imputations. With None it chooses, and `impute` keeps the first."""
    covariates: tuple[str, ...] = ()
    """The variables that a screen uses but does not rank."""
    main: bool = False
    """Whether a figure is the default for its kinds of result."""
    parameters: bool = False
    """Whether a network format stores parameters, and so needs `Graph.fitted`."""
    is_default: bool = False
    """Whether a node model is tried when none is named."""
    indicator_kinds: tuple[Kind, ...] = ("factor",)
    """The types of parent that a linear node model codes as indicator columns."""
    preprocess: str | None = None
    """The preprocessor that a search uses instead of the default preset's."""
    roots_target: bool = False
    """Whether a search directs every edge of the target away from it."""


_TAG_NAMES = tuple(attrs.fields_dict(PluginTags))


def get_plugin_tags(plugin: object) -> PluginTags:
    """Return the tags of a plugin or of its class."""
    return PluginTags(**{key: getattr(plugin, key) for key in _TAG_NAMES if hasattr(plugin, key)})


def validate_data(plugin: object, data: Dataset) -> None:
    """Call the `check` method of `plugin`, if it has one."""
    if isinstance(plugin, SupportsDataCheck):
        plugin.check(data)

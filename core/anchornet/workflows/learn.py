"""`learn`: screen, preprocess, impute, search, resample and average."""

from pathlib import Path

import attrs
import numpy as np

from anchornet.data import DataLike, Dataset, Names
from anchornet.docstrings import document_parameters
from anchornet.errors import AnchornetError
from anchornet.graphs import (
    CONSTRAINT_PARAMETERS,
    Constraints,
    ConstraintsLike,
    EdgeList,
    Tiers,
)
from anchornet.input_files import track_inputs
from anchornet.learning.context import Context
from anchornet.learning.covariates import add_network_covariates
from anchornet.learning.run import RUN_PARAMETERS, Resume, RunOptions, Seed, start_run
from anchornet.learning.screening import apply_screen
from anchornet.parallel.progress import Progress
from anchornet.protocols import (
    SCREENS,
    Imputer,
    Preprocessor,
    Resampler,
    Score,
    Screen,
    Search,
    validate_data,
)
from anchornet.registry import PluginSpec
from anchornet.results import LearningResult, Provenance
from anchornet.results.profile import Profile
from anchornet.workflows.averaging import DEFAULT_RESAMPLE_COUNT
from anchornet.workflows.edge_columns import annotate_average, annotate_best, find_ambiguous_pairs
from anchornet.workflows.inputs import convert_data, convert_matrix
from anchornet.workflows.latent_network import attach_latent_model
from anchornet.workflows.parameters import fit_consensus
from anchornet.workflows.pipeline import METHOD_PARAMETERS, Pipeline, PluginFiles, load_plugins
from anchornet.workflows.resume import resume_run
from anchornet.workflows.significance import build_best_network
from anchornet.workflows.stages import average_network, find_network, rank_pairs

MAX_RESAMPLES = 1_000_000
# The steps that depend only on the covariance.
MATRIX_PREPROCESSOR = "auto:samples=false,outliers=false,copula=false,nonlinear=false"


@track_inputs
@document_parameters(METHOD_PARAMETERS, CONSTRAINT_PARAMETERS, RUN_PARAMETERS)
def learn(
    data: DataLike | str | Path,
    *,
    sample_size: int | None = None,
    resamples: int | None = None,
    threshold: float = 0.5,
    target: str | None = None,
    screen: PluginSpec[Screen] | None = None,
    keep_data: bool = False,
    preset: str | None = None,
    preprocess: PluginSpec[Preprocessor] | None = None,
    imputer: PluginSpec[Imputer] | None = None,
    score: PluginSpec[Score] | None = None,
    search: PluginSpec[Search] | None = None,
    resampler: PluginSpec[Resampler] | None = None,
    impute_once: bool | None = None,
    plugin: PluginFiles = None,
    constraints: ConstraintsLike | None = None,
    anchors: Names | None = None,
    no_parents: Names | None = None,
    no_children: Names | None = None,
    tier: Tiers | None = None,
    require: EdgeList | None = None,
    forbid: EdgeList | None = None,
    prior: EdgeList | None = None,
    seed: Seed = None,
    jobs: int | None = None,
    cluster: object = None,
    resume: Resume = None,
    progress: Progress | None = None,
) -> LearningResult:
    """Learn a network, and estimate the strength of each edge by resampling.

    Parameters
    ----------
    data
        A `Dataset`, DataFrame or 2-D array, with a row per sample. Values may be missing.
    sample_size
        The number of samples, if `data` is instead a correlation or covariance matrix or its path.
    resamples
        The number of replicates to average. With 0, `result.average` is None. By default there are
        200, or fewer once every pair is clearly above or below `threshold`.
    threshold
        The strength above which the average network keeps an edge.
    target
        The phenotype, for a `screen` and for searches that need one.
    screen
        A screen that first removes the variables that are unrelated to `target`.
    keep_data
        Whether the result holds the imputed rows, which are individual-level data.
    """
    if resamples is not None and not 0 <= resamples <= MAX_RESAMPLES:
        raise AnchornetError(f"resamples must be from 0 to {MAX_RESAMPLES:,}, got {resamples}")
    if not 0 <= threshold < 1:
        raise AnchornetError(f"threshold must be at least 0 and below 1, got {threshold}")
    if sample_size is not None:
        if keep_data:
            raise AnchornetError("a matrix has no rows to keep; omit keep_data with sample_size")
        data = convert_matrix(data, sample_size)
        if preset in (None, "default"):
            preprocess, resampler = preprocess or MATRIX_PREPROCESSOR, resampler or "wishart"
    load_plugins(plugin)
    pipeline = Pipeline.from_preset(
        preset,
        preprocess=preprocess,
        imputer=imputer,
        score=score,
        search=search,
        resampler=resampler,
        impute_once=impute_once,
    )
    constraints = Constraints.from_arguments(
        constraints=constraints,
        anchors=anchors,
        no_parents=no_parents,
        no_children=no_children,
        tier=tier,
        require=require,
        forbid=forbid,
        prior=prior,
    )
    run_options = RunOptions(
        seed=seed, jobs=jobs, cluster=cluster, resume=resume, progress=progress
    )
    target = None if target is None else str(target)
    screen = None if screen is None else SCREENS.create_plugin(screen)
    data = convert_data(data, pipeline.annotations)
    validate_data(pipeline.resampler, data)

    with start_run(run_options, constraints, target) as context:
        options = {
            **pipeline.to_arguments(),
            **({"sample_size": sample_size} if sample_size else {}),
            "resamples": DEFAULT_RESAMPLE_COUNT if resamples is None else resamples,
            "threshold": threshold,
            "target": target,
            "screen": screen,
            **constraints.to_arguments(),
            "seed": context.seed,
        }
        fingerprint = resume_run(data, options, keep_data, context)
        data, context = _select_variables(data, screen, context)
        output = find_network(data, pipeline, context)
        average = average_network(
            data, output, pipeline, context, resample_count=resamples, threshold=threshold
        )
        if average and threshold < 0.5 and (weak_count := (average.kept["strength"] <= 0.5).sum()):
            context.add_warning(f"{weak_count} kept edges are in only a minority of networks")
        if average and average.succeeded is not None:
            options["resamples"] = len(average.succeeded)
        provenance = Provenance.from_run("learn", data.origin, options, context.warnings)
        latent_data, summary = output.latent_data, output.latent_model.summary
        rules = context.rules_for(latent_data)
        ambiguous_pairs = find_ambiguous_pairs(output, pipeline)
        best = build_best_network(
            latent_data, output.dag, pipeline.score, output.scorer, provenance
        )
        dag = average.dag if average else output.dag
        if average:
            average = fit_consensus(average, best.network, latent_data, pipeline.score, context)
            average = attach_latent_model(average, latent_data, summary)
            average = rank_pairs(average, output, pipeline)
            average = annotate_average(average, dag, output, rules, ambiguous_pairs)
        best = annotate_best(best, output, rules, ambiguous_pairs)
        best = attach_latent_model(best, latent_data, summary)

    data = data.select(output.data.names)
    anchor_flags = zip(data.variables, output.prepared_search.rules.anchors.tolist(), strict=True)
    return LearningResult(
        best=best,
        average=average,
        variables=tuple(attrs.evolve(variable, anchor=flag) for variable, flag in anchor_flags),
        excluded_variables=output.excluded_variables,
        rows=data.size,
        used_row_count=len(np.unique(output.data.samples)),
        imputed_cell_count=int(output.data.imputed.sum()) // output.data.completions,
        profile=Profile.from_dataset(data, output.data),
        provenance=attrs.evolve(provenance, warnings=(*data.origin.warnings, *context.warnings)),
        data=output.data if keep_data else None,
        fingerprint=fingerprint,
        preprocessing=summary.restrict_arcs(dag.edges),
    )


def _select_variables(
    data: Dataset, screen: Screen | None, context: Context
) -> tuple[Dataset, Context]:
    """Add the covariates of `adjust`, apply `screen`, and resolve the constraints on the result."""
    data, constraints = add_network_covariates(data, context.constraints)
    variable_count = len(data.names)
    if screen is not None:
        data, constraints = apply_screen(data, screen, context.spawn(constraints=constraints))
    rules = constraints.resolve(data.variables)
    rules = attrs.evolve(rules, screened_pair_count=variable_count - len(data.names))
    return data, context.derive(constraints=constraints, rules=rules)

"""What schedkit itself registers, through the same hooks as any plugin.

Each class is given by its path, and is imported on first use. Importing them all
would take longer than most commands do.
"""

from schedkit.core.hooks import hookimpl


@hookimpl
def schedkit_dispatchers() -> dict[str, str]:
    """`search`, the rules and the heuristics."""
    return {
        "search": "schedkit.dispatchers.search.portfolio:Search",
        "lpt": "schedkit.dispatchers.rules.list_rules:LPT",
        "rnd": "schedkit.dispatchers.rules.list_rules:RND",
        "snpt": "schedkit.dispatchers.rules.list_rules:SNPT",
        "spt": "schedkit.dispatchers.rules.list_rules:SPT",
        "lpt-spt": "schedkit.dispatchers.rules.list_rules:LptSpt",
        "batch": "schedkit.dispatchers.rules.batch:BatchRule",
        "wspt": "schedkit.dispatchers.rules.list_rules:WSPT",
        "edd": "schedkit.dispatchers.rules.list_rules:EDD",
        "slack": "schedkit.dispatchers.rules.list_rules:LeastSlack",
        "atc": "schedkit.dispatchers.rules.list_rules:ATC",
        "moore": "schedkit.dispatchers.rules.moore:Moore",
        "locality": "schedkit.dispatchers.rules.locality:Locality",
        "heft": "schedkit.dispatchers.graphs.static_heuristics:HEFT",
        "cpop": "schedkit.dispatchers.graphs.static_heuristics:CPOP",
        "peft": "schedkit.dispatchers.graphs.static_heuristics:PEFT",
        "hlfet": "schedkit.dispatchers.graphs.static_heuristics:HLFET",
        "mcp": "schedkit.dispatchers.graphs.static_heuristics:MCP",
        "etf": "schedkit.dispatchers.graphs.dynamic_heuristics:ETF",
        "dls": "schedkit.dispatchers.graphs.dynamic_heuristics:DLS",
        "bil": "schedkit.dispatchers.graphs.dynamic_heuristics:BIL",
        "fcp": "schedkit.dispatchers.graphs.static_heuristics:FCP",
        "flb": "schedkit.dispatchers.graphs.flb:FLB",
        "minmin": "schedkit.dispatchers.graphs.dynamic_heuristics:MinMin",
        "maxmin": "schedkit.dispatchers.graphs.dynamic_heuristics:MaxMin",
        "duplex": "schedkit.dispatchers.graphs.dynamic_heuristics:Duplex",
        "sufferage": "schedkit.dispatchers.graphs.dynamic_heuristics:Sufferage",
        "mct": "schedkit.dispatchers.graphs.static_heuristics:MCT",
        "met": "schedkit.dispatchers.graphs.static_heuristics:MET",
        "olb": "schedkit.dispatchers.graphs.static_heuristics:OLB",
        "fastest-machine": "schedkit.dispatchers.graphs.static_heuristics:FastestMachine",
        "dsh": "schedkit.dispatchers.graphs.dsh:DSH",
        "plan": "schedkit.dispatchers.given_plan:GivenPlan",
    }


@hookimpl
def schedkit_agents() -> dict[str, str]:
    """The agents of the two papers."""
    return {
        "mesh-q": "schedkit.agents.mesh.q_learner:MeshQ",
        "ga-rl": "schedkit.agents.ga_rl.genetic:GaRl",
    }


@hookimpl
def schedkit_curves() -> dict[str, str]:
    """The learning curves."""
    return {
        "none": "schedkit.core.learning_curve:NoLearning",
        "power": "schedkit.curves.power:PowerCurve",
        "dejong": "schedkit.curves.power:PowerCurve",
        "exponential": "schedkit.curves.exponential:ExponentialCurve",
        "measured": "schedkit.curves.measured:MeasuredCurve",
    }


@hookimpl
def schedkit_objectives() -> dict[str, str]:
    """The five objectives."""
    return {
        "makespan": "schedkit.core.objective:Makespan",
        "completion": "schedkit.core.objective:TotalCompletion",
        "lateness": "schedkit.core.objective:Lateness",
        "tardiness": "schedkit.core.objective:Tardiness",
        "late": "schedkit.core.objective:LateTasks",
    }


@hookimpl
def schedkit_readers() -> dict[str, str]:
    """The file formats, in the order in which they are asked."""
    return {
        "wfformat": "schedkit.io.formats.workflows:WfFormatReader",
        "saga": "schedkit.io.formats.saga:SagaReader",
        "mesh": "schedkit.agents.mesh.reader:MeshReader",
        "schedkit": "schedkit.io.formats.problem_json:ProblemJsonReader",
        "json": "schedkit.io.formats.json_lists:JsonListReader",
        "junit": "schedkit.io.formats.junit:JUnitReader",
        "dax": "schedkit.io.formats.workflows:DaxReader",
        "dot": "schedkit.io.formats.dot:DotReader",
        "stg": "schedkit.io.formats.benchmark_files:StgReader",
        "p_cmax": "schedkit.io.formats.benchmark_files:PcmaxReader",
        "frangioni": "schedkit.io.formats.benchmark_files:FrangioniReader",
        "jsp": "schedkit.io.formats.benchmark_files:JobShopReader",
        "fjs": "schedkit.io.formats.benchmark_files:FlexibleShopReader",
        "table": "schedkit.io.tables.job_table:TableReader",
    }


@hookimpl
def schedkit_generators() -> dict[str, str]:
    """The generators of random problems."""
    return {
        "uniform": "schedkit.io.generators.jobs:Uniform",
        "lognormal": "schedkit.io.generators.jobs:LogNormal",
        "mesh": "schedkit.agents.mesh.mesh:MeshRoutes",
        "layered": "schedkit.io.generators.graphs:Layered",
        "topcuoglu": "schedkit.io.generators.graphs:Topcuoglu",
        "fork-join": "schedkit.io.generators.graphs:ForkJoin",
        "in-tree": "schedkit.io.generators.graphs:InTree",
        "out-tree": "schedkit.io.generators.graphs:OutTree",
        "chain": "schedkit.io.generators.graphs:Chain",
        "gaussian": "schedkit.io.generators.graphs:GaussianElimination",
        "gauss-jordan": "schedkit.io.generators.graphs:GaussJordan",
        "lu": "schedkit.io.generators.graphs:LU",
        "cholesky": "schedkit.io.generators.graphs:Cholesky",
        "laplace": "schedkit.io.generators.graphs:Laplace",
        "fft": "schedkit.io.generators.graphs:FFT",
    }

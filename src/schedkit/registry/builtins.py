"""What schedkit itself registers, through the same hooks as any plugin.

Each class is given by its path in the package, and is imported on first use. Importing them all
would take longer than most commands do.
"""

from schedkit.registry.hooks import hookimpl


@hookimpl
def schedkit_dispatchers() -> dict[str, str]:
    return {
        "search": "search.portfolio:Search",
        "lpt": "heuristics.list_rules:LPT",
        "rnd": "heuristics.list_rules:RND",
        "snpt": "heuristics.list_rules:SNPT",
        "spt": "heuristics.list_rules:SPT",
        "lpt-spt": "heuristics.list_rules:LptSpt",
        "batch": "heuristics.batch:Batch",
        "wspt": "heuristics.due_date_rules:WSPT",
        "edd": "heuristics.due_date_rules:EDD",
        "slack": "heuristics.due_date_rules:LeastSlack",
        "atc": "heuristics.due_date_rules:ATC",
        "moore": "heuristics.moore:Moore",
        "locality": "heuristics.locality:Locality",
        "heft": "heuristics.static_heuristics:HEFT",
        "cpop": "heuristics.static_heuristics:CPOP",
        "peft": "heuristics.static_heuristics:PEFT",
        "hlfet": "heuristics.static_heuristics:HLFET",
        "mcp": "heuristics.static_heuristics:MCP",
        "etf": "heuristics.dynamic_heuristics:ETF",
        "dls": "heuristics.dynamic_heuristics:DLS",
        "bil": "heuristics.dynamic_heuristics:BIL",
        "fcp": "heuristics.static_heuristics:FCP",
        "flb": "heuristics.flb:FLB",
        "minmin": "heuristics.dynamic_heuristics:MinMin",
        "maxmin": "heuristics.dynamic_heuristics:MaxMin",
        "duplex": "heuristics.dynamic_heuristics:Duplex",
        "sufferage": "heuristics.dynamic_heuristics:Sufferage",
        "mct": "heuristics.static_heuristics:MCT",
        "met": "heuristics.static_heuristics:MET",
        "olb": "heuristics.static_heuristics:OLB",
        "fastest-machine": "heuristics.static_heuristics:FastestMachine",
        "dsh": "heuristics.dsh:DSH",
        "plan": "sources.given_plan:GivenPlan",
    }


@hookimpl
def schedkit_agents() -> dict[str, str]:
    return {
        "mesh-q": "agents.mesh.q_learner:MeshQ",
        "ga-rl": "agents.ga_rl.genetic:GaRl",
    }


@hookimpl
def schedkit_curves() -> dict[str, str]:
    return {
        "none": "model.curve:NoLearning",
        "power": "curves.power:PowerCurve",
        "dejong": "curves.power:PowerCurve",
        "exponential": "curves.exponential:ExponentialCurve",
        "measured": "curves.measured:MeasuredCurve",
    }


@hookimpl
def schedkit_readers() -> dict[str, str]:
    return {
        "wfformat": "sources.workflows:WfFormatReader",
        "saga": "sources.saga:SagaReader",
        "mesh": "agents.mesh.reader:MeshReader",
        "schedkit": "sources.problem_json:ProblemJsonReader",
        "json": "sources.json_lists:JsonListReader",
        "junit": "sources.junit:JUnitReader",
        "dax": "sources.workflows:DaxReader",
        "dot": "sources.dot:DotReader",
        "stg": "sources.stg:StgReader",
        "p_cmax": "sources.pcmax:PcmaxReader",
        "frangioni": "sources.pcmax:FrangioniReader",
        "table": "sources.job_table:TableReader",
    }


@hookimpl
def schedkit_generators() -> dict[str, str]:
    return {
        "uniform": "sources.job_generators:Uniform",
        "lognormal": "sources.job_generators:LogNormal",
        "mesh": "agents.mesh.generator:MeshRoutes",
        "layered": "sources.graph_generators:Layered",
        "topcuoglu": "sources.graph_generators:Topcuoglu",
        "fork-join": "sources.graph_generators:ForkJoin",
        "in-tree": "sources.graph_generators:InTree",
        "out-tree": "sources.graph_generators:OutTree",
        "chain": "sources.graph_generators:Chain",
        "gaussian": "sources.graph_generators:GaussianElimination",
        "gauss-jordan": "sources.graph_generators:GaussJordan",
        "lu": "sources.graph_generators:LU",
        "cholesky": "sources.graph_generators:Cholesky",
        "laplace": "sources.graph_generators:Laplace",
        "fft": "sources.graph_generators:FFT",
    }

# The public names. Type checkers read this file, and so does `__init__.py`.

from .agents.ga_rl.genetic import GaRl
from .agents.mesh.mesh import Mesh, Route
from .agents.mesh.q_learner import MeshQ
from .core.agent import Agent, Learner, Outcome
from .core.context import Context
from .core.dispatcher import Dispatcher, Interrupted
from .core.effect import Effect, Step
from .core.evaluation import evaluate
from .core.generator import Generator
from .core.hooks import hookimpl
from .core.learning import Learning
from .core.learning_curve import LearningCurve, NoLearning
from .core.machine import Machine
from .core.objective import Completion, Objective
from .core.partial_schedule import PartialSchedule
from .core.parts import Part
from .core.problem import Problem
from .core.reader import Reader
from .core.registry import Registry
from .core.schedule import Move, Schedule, Slot
from .core.simulator import simulate
from .core.solving import solve
from .core.task import Task
from .curves.exponential import ExponentialCurve
from .curves.fitting.crew_fit import CrewFit, Estimate
from .curves.fitting.fit import Fit, Fits, fit
from .curves.measured import MeasuredCurve
from .curves.power import PowerCurve
from .dispatchers.graphs.placement import place
from .dispatchers.graphs.ranks import downward_rank, optimistic_costs, static_level, upward_rank
from .dispatchers.graphs.static_heuristics import HEFT
from .dispatchers.replanning.replan import replan
from .dispatchers.rules.list_rules import LPT, RND, SNPT, ListDispatcher
from .dispatchers.search.portfolio import Search
from .experiments.compare import compare
from .experiments.comparison import Comparison
from .experiments.counterexample import Counterexample, counterexample
from .experiments.results_file import read_runs
from .experiments.runs import Run
from .experiments.statistics import Pair, Ranking, Summary
from .io.formats.problem_json import SavedTaskReader
from .io.reading import read
from .io.saving import save
from .io.source import Source
from .report.canvas import save_chart
from .report.convergence import plot_convergence
from .report.fit_charts import plot_fit
from .report.fitted_workbook import save_fit
from .report.gantt import plot_gantt
from .report.render import render
from .report.result_charts import plot_comparison, plot_factor, plot_profile, plot_ranks
from .report.schedule_charts import plot_graph
from .report.schedule_files import save_schedule
from .report.text import raw_latex
from .running.execution import Execution
from .running.faults import Failure, TaskError
from .running.learners import measure_curve
from .running.mapping import map
from .running.performing import RunInterrupted, run
from .running.pool import Pool
from .support.arrays import FloatArray, IntArray, Plan
from .support.errors import (
    InputError,
    PlanError,
    RunError,
    SchedkitError,
    SchedkitWarning,
    UnsupportedError,
)
from .support.questions import Answer, Question, QuestionError
from .support.version import __version__
from .warming import warm

__all__ = [
    "HEFT",
    "LPT",
    "RND",
    "SNPT",
    "Agent",
    "Answer",
    "Comparison",
    "Completion",
    "Context",
    "Counterexample",
    "CrewFit",
    "Dispatcher",
    "Effect",
    "Estimate",
    "Execution",
    "ExponentialCurve",
    "Failure",
    "Fit",
    "Fits",
    "FloatArray",
    "GaRl",
    "Generator",
    "InputError",
    "IntArray",
    "Interrupted",
    "Learner",
    "Learning",
    "LearningCurve",
    "ListDispatcher",
    "Machine",
    "MeasuredCurve",
    "Mesh",
    "MeshQ",
    "Move",
    "NoLearning",
    "Objective",
    "Outcome",
    "Pair",
    "Part",
    "PartialSchedule",
    "Plan",
    "PlanError",
    "Pool",
    "PowerCurve",
    "Problem",
    "Question",
    "QuestionError",
    "Ranking",
    "Reader",
    "Registry",
    "Route",
    "Run",
    "RunError",
    "RunInterrupted",
    "SavedTaskReader",
    "SchedkitError",
    "SchedkitWarning",
    "Schedule",
    "Search",
    "Slot",
    "Source",
    "Step",
    "Summary",
    "Task",
    "TaskError",
    "UnsupportedError",
    "__version__",
    "compare",
    "counterexample",
    "downward_rank",
    "evaluate",
    "fit",
    "hookimpl",
    "map",
    "measure_curve",
    "optimistic_costs",
    "place",
    "plot_comparison",
    "plot_convergence",
    "plot_factor",
    "plot_fit",
    "plot_gantt",
    "plot_graph",
    "plot_profile",
    "plot_ranks",
    "raw_latex",
    "read",
    "read_runs",
    "render",
    "replan",
    "run",
    "save",
    "save_chart",
    "save_fit",
    "save_schedule",
    "simulate",
    "solve",
    "static_level",
    "upward_rank",
    "warm",
]

"""The planner: proposes Programs, and keeps the cheapest that the checker accepts."""

from mcugen.model import Model
from mcugen.plan.floating import plan_float
from mcugen.spec.design import Design
from mcugen.spec.floating import FloatRequirements
from mcugen.spec.options import ExportOptions


def plan(model: Model, options: ExportOptions) -> Design:
    """The one place where the options choose the kind of header. From here on, types tell them apart."""
    if options.fixed:
        from mcugen.plan.fixed import plan_fixed  # a float export starts sooner without these
        from mcugen.spec.fixed import FixedRequirements

        return plan_fixed(FixedRequirements(model, options))
    return plan_float(FloatRequirements(model, options))

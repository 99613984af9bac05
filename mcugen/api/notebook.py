"""`mcugen.Model`: a model with what a notebook expects of one."""

import warnings
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from mcugen import model as core
from mcugen.data import Data, ReadOptions, read_table
from mcugen.data.columns import model_columns
from mcugen.errors import McugenError, McugenWarning
from mcugen.model.equations import broken, equations
from mcugen.model.file import holds_fleet, require_replaceable
from mcugen.model.metrics import cross_validated, on_test_rows
from mcugen.report import summary
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.files import PathLike
from mcugen.support.terminal import aligned, listing
from mcugen.training.dataset import Rows
from mcugen.training.result import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Text(str):
    """Text that a notebook or a prompt shows as it is, without quotes and escapes."""

    def __repr__(self) -> str:
        return str(self)


class Model(core.Model, frozen=True, kw_only=True, dict=True):
    """A trained or imported model. `save` writes it, `mcugen.load` reads it, and `mcugen.export` makes C."""

    @classmethod
    def of(cls, model: core.Model, training: Training | None = None) -> "Model":
        """The run that made a model is kept beside it, and is no part of its file."""
        made = cls(**msgspec.structs.asdict(model))
        vars(made)["_training"] = training
        return made

    @property
    def _run(self) -> Training | None:
        training: Training | None = vars(self).get("_training")
        return training

    def __eq__(self, other: object) -> bool:
        return isinstance(other, core.Model) and msgspec.structs.astuple(self) == msgspec.structs.astuple(
            other
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def save(self, path: PathLike, new_interface: bool = False) -> None:
        """Refuses to replace a fleet whose shipped records this model would not load. `build` keeps them."""
        if holds_fleet(Path(path)):
            require_replaceable(Path(path), self, new_interface)
        super().save(path)

    def predict(self, data: Data, **options: Any) -> Any:
        """One answer per row, as `mcugen.predict` gives."""
        from mcugen.api.predict import predict

        return predict(self, data, **options)

    def probabilities(self, x: Any) -> Floats:
        """Each class's, in the order of `classes.labels`, for each row of any data that `predict` takes."""
        from mcugen.api.predict import readings

        bare = isinstance(x, np.ndarray) and x.shape[1:] == (len(self.inputs),) and not self.stream
        blocks = [x] if bare else readings(self, x, ReadOptions())
        return np.concatenate(list(map(super().probabilities, blocks)))

    @property
    def theta(self) -> Floats | list[Floats] | None:
        """The weights of the scaled terms, intercept first: a row for each output where there are several.

        A network has a list with each layer's, and a curve or trees have None.
        """
        if not isinstance(self.body, core.Layers):
            return None
        layers = [np.array(layer.theta) for layer in self.body.layers]
        return layers if self.network else layers[0][0] if self.body.width == 1 else layers[0]

    @property
    def costs(self) -> Floats | None:
        """J before gradient descent and after each iteration, for a model that was just trained by it."""
        return self._run.descent.best.costs if self._run and self._run.descent else None

    @property
    def test_scores(self) -> dict[str, dict[str, float]]:
        """For each output, its scores on the rows of `test=`. Empty without them."""
        return self._scores(on_test_rows(self, k) for k in range(len(self.outputs)))

    @property
    def cv_scores(self) -> dict[str, dict[str, float]]:
        """For each output, its cross-validated scores."""
        return self._scores(cross_validated(self, k) for k in range(len(self.outputs)))

    def _scores(self, errors: Iterable[Any]) -> dict[str, dict[str, float]]:
        measure = "accuracy" if self.classes else "rmse"
        names = {"score": measure, "worst": "worst", "guessing": f"baseline_{measure}"}
        return {
            output: {name: value for key, name in names.items() if (value := asdict(each)[key]) is not None}
            for output, each in zip(self.output_names, errors, strict=True)
            if each
        }

    def summary(self, theta: bool = False) -> str:
        """What `mcugen train` prints. With `theta`, theta, mean and std stand beside the equation."""
        if self._run:
            return Text(summary.summary(self._run, theta=theta))
        parts = [self._headline, "\n".join(map(broken, equations(self)))]
        parts += [aligned(summary.theta_table(self)) if theta else "", aligned(summary.model_scores(self))]
        return Text("\n\n".join(filter(None, parts)))

    def plot(self, data: Data | None = None) -> "Figure":
        """The picture of `--plot`, or the model beside the rows of `data`, which a loaded model needs."""
        from mcugen.report import drawing, pictures

        if data is not None:
            values, width = model_columns(self, read_table(data), targets=True), len(self.inputs)
            rows = Rows(np.arange(len(values)), values[:, :width], values[:, width:])
            panels = pictures.against_rows(self, rows.take(np.flatnonzero(np.isfinite(values).all(axis=1))))
        elif self._run:
            panels = pictures.overview(self._run)
        else:
            raise McugenError("A model file holds no rows. Give plot the data to draw the model beside.")
        drawn = drawing.figure(panels)
        # Without pyplot, a notebook has no other way to show a figure.
        vars(drawn)["_repr_png_"] = lambda: drawing.as_bytes(drawn, ".png")
        return drawn

    @property
    def _headline(self) -> str:
        plain = f"Model ({self.kind}) of {listing(self.output_names)} on {self.rows:,} rows"
        return summary.headline(self._run) if self._run else plain

    def __repr__(self) -> str:
        known = self.test_scores or self.cv_scores
        scores = [
            f"{name} {roughly(value, 4)}" for each in known.values() for name, value in list(each.items())[:1]
        ]
        errors = (
            f"; {'test' if self.test_scores else 'cross-validated'} {listing(scores, 3)}" if known else ""
        )
        outputs, inputs = listing(self.output_names, 3), listing(self.input_names, 5)
        return f"<Model {self.kind}: {outputs} from {inputs}{errors}>"

    def _repr_html_(self) -> str:
        from mcugen.support.templating import render

        return render(
            "model.html.j2",
            headline=self._headline,
            equations=equations(self),
            scores=summary.scores(self._run) if self._run else summary.model_scores(self),
            findings=self._run.findings if self._run else (),
        )


def load(path: PathLike) -> Model:
    """Read a model file, of this version of mcugen or of an earlier one. Nothing in it is executed."""
    return Model.of(core.load(path))


def warn(findings: Iterable[str]) -> None:
    """What the command line prints as warnings, for the caller of a verb."""
    for finding in findings:
        warnings.warn(finding, McugenWarning, stacklevel=4)

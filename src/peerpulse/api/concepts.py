"""Finding drugs, symptoms, conditions and procedures."""

from peerpulse.api.base import StudyBase, Views
from peerpulse.pipeline import concepts
from peerpulse.pipeline.units import StepState
from peerpulse.text.concepts.loading import Sources


class ConceptMethods(StudyBase):
    def find_concepts(self, vocabulary: Sources | None = None) -> None:
        """Fill the table `concepts`, from which `concept_totals` and `drug_symptoms` are drawn.

        `vocabulary` is a CSV or OBO file, a UMLS folder, `"default"`, or a list of these in which the earlier wins.
        If it is left out, the study keeps its last one.

        >>> Study("diabetes").find_concepts(["our-terms.csv", "default"])  # doctest: +SKIP
        """
        concepts.find(self.folder, self.selection(), vocabulary, self.progress)

    def _views(self) -> Views:
        views = {name: view for name, view in super()._views().items() if name != concepts.SEARCHED}
        if concepts.TABLE in views:
            views["concept_totals"] = lambda: concepts.totals(concepts.mentions(self.folder, self.selection()))
            views["drug_symptoms"] = lambda: concepts.drug_symptoms(concepts.mentions(self.folder, self.selection()))
        return views

    def _states(self) -> list[StepState | None]:
        return [concepts.state(self.folder), *super()._states()]

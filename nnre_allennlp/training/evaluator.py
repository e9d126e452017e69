"""The evaluator that `allennlp evaluate` runs."""

from pathlib import Path
from typing import Any

from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from overrides import overrides
from tqdm import tqdm

from nnre_allennlp.evaluation.scores import label_table
from nnre_allennlp.formats.parsing.output_files import write_json_lines
from nnre_allennlp.formats.records import to_record
from nnre_allennlp.models.extractor import Extractor


@Evaluator.register("relation_extraction")
class RelationExtractionEvaluator(Evaluator):
    """Prints the scores by label, and writes the predictions as records."""

    @overrides(check_signature=False)
    def __call__(
        self,
        model: Extractor,
        data_loader: DataLoader,
        batch_weight_key: str | None = None,
        metrics_output_file: str | None = None,
        predictions_output_file: str | None = None,
    ) -> dict[str, Any]:
        batches = tqdm(data_loader, leave=False, disable=None)
        predictions = [document for batch in batches for document in model(**batch)["predictions"]]
        print(label_table(model.scores))
        metrics = model.get_metrics(reset=True)
        if predictions_output_file is not None:
            write_json_lines(map(to_record, predictions), Path(predictions_output_file))
        if metrics_output_file is not None:
            write_json_lines([metrics], Path(metrics_output_file))
        return metrics

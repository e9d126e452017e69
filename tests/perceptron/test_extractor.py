import numpy as np
import pytest

from nnre_allennlp.common.annotations import Annotation, Mention, RelationMention
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.labels import DirectedLabel, LabelScheme
from nnre_allennlp.perceptron.extractor import PerceptronExtractor
from nnre_allennlp.perceptron.features import extract_mention_features, extract_word_features
from nnre_allennlp.perceptron.hashed_passages import Analysis, HashedPassages
from nnre_allennlp.perceptron.padum import Margins
from nnre_allennlp.perceptron.settings import FEATURE_SETS, Settings
from nnre_allennlp.perceptron.training_loop import TrainingLoop

LABELS = LabelScheme(
    entities=("Company", "Person"),
    cells=((), (DirectedLabel("works_for", False),), (DirectedLabel("works_for", True),)),
    schema=frozenset({("Person", "works_for", "Company")}),
)
WORDS = Analysis(["Ada", "joined", "Ford"])
ADA, FORD = Mention(0, 1, "Person"), Mention(2, 3, "Company")
JOINED = RelationMention(ADA, "works_for", FORD)


def trained(gold, **settings):
    system, text = (
        PerceptronExtractor(LABELS, Settings(hash_bits=14, **settings)),
        HashedPassages.from_analyses([WORDS] * len(gold)),
    )
    learning = TrainingLoop(system, text, gold, Margins(0.01, 1.0, True), np.random.default_rng(0))
    for _ in range(5):
        learning.run_epoch()
    return system


@pytest.mark.parametrize(
    ("architecture", "ford", "label", "has_relation"),
    [
        ("joint", [0.0, 0.01], "Company", True),  # the relation resolves the ambiguity
        ("constraints", [0.0, 0.01], "Company", True),
        ("pipeline", [0.0, 0.01], "Person", True),
        ("joint", [0.0, 1.0], "Person", False),  # no ambiguity, so the relation is dropped
    ],
)
def test_extractor_architectures_handle_invalid_relation(architecture, ford, label, has_relation):
    system, text = (
        PerceptronExtractor(LABELS, Settings(architecture, hash_bits=8)),
        HashedPassages.from_analyses([WORDS]),
    )
    entities, relations = (
        system.build_beam(np.array([[0, 1], ford])),
        system.build_beam(np.array([[0, 0, 1]])),
    )
    [actual] = system.infer(text, text.to_spans([[ADA, FORD]]), entities, relations)
    tail = FORD._replace(label=label)
    assert list(actual.mentions) == [ADA, tail]
    assert list(actual.relations) == [RelationMention(ADA, "works_for", tail)] * has_relation


@pytest.mark.parametrize(("architecture", "listens"), [("joint", True), ("constraints", False)])
@pytest.mark.parametrize("features", FEATURE_SETS)
def test_extractor_reads_entity_labels_only_when_configured(features, architecture, listens):
    gold = [Annotation({ADA: 1, FORD: 1}, {JOINED: 1})]
    system = trained(gold, architecture=architecture, features=features)
    text = HashedPassages.from_analyses([WORDS])
    right, swapped = (
        system.detect_relations(
            text, text.to_spans([[ADA, FORD]]), system.build_beam(labels)
        ).probabilities
        for labels in (1 - np.eye(2), np.eye(2))
    )
    assert (right != swapped).any() == listens


@pytest.mark.parametrize(("has_relation_labels", "expected"), [(False, [JOINED]), (True, [])])
def test_extractor_ignores_relations_of_entity_only_passages(has_relation_labels, expected):
    mentions = {ADA: 1.0, FORD: 1.0}
    gold = [Annotation(mentions, {JOINED: 1.0})] + [
        Annotation(mentions, {}, has_relation_labels)
    ] * 30
    assert list(trained(gold)(HashedPassages.from_analyses([WORDS]))[0].relations) == expected


@pytest.mark.parametrize(("unknown_words", "expected"), [({2}, [ADA, FORD]), (set(), [ADA])])
def test_extractor_learns_no_outside_tag_from_unknown_words(unknown_words, expected):
    partial_gold = [Annotation({ADA: 1.0}, unknown_words=unknown_words)] * 30
    system = trained([Annotation({ADA: 1.0, FORD: 1.0}), *partial_gold])
    assert list(system(HashedPassages.from_analyses([WORDS]))[0].mentions) == expected


@pytest.mark.parametrize(("tagger_weight", "expected"), [(0, "Company"), (0.5, "Person")])
def test_extractor_adds_tagger_weight_to_tagger_label(tagger_weight, expected):
    system = trained([Annotation({ADA: 1.0, FORD: 1.0})], tagger_weight=tagger_weight)
    system.classifier.weights.values[:] = 0  # a tie, which the first label wins
    [actual] = system(HashedPassages.from_analyses([WORDS]))
    assert list(actual.mentions) == [ADA._replace(label=expected), FORD]


def test_training_loop_ensemble_is_mean_of_separate_runs():
    gold = [Annotation({ADA: 1, FORD: 1}, {JOINED: 1}), Annotation({ADA: 1, FORD: 1}), Annotation()]
    text, margins = HashedPassages.from_analyses([WORDS] * 3), Margins(0.01, 1.0, True)
    ensemble, *members = (PerceptronExtractor(LABELS, Settings(hash_bits=10)) for _ in range(4))
    loop = TrainingLoop(ensemble, text, gold, margins, np.random.default_rng(0), ensemble_size=3)
    shared_rng = np.random.default_rng(0)
    member_loops = [TrainingLoop(member, text, gold, margins, shared_rng) for member in members]
    for training_loop in [loop, *member_loops] * 2:
        training_loop.run_epoch()
    for name, weights in ensemble.get_weights().items():
        member_values = [member.get_weights()[name].values for member in members]
        assert np.ptp(member_values, axis=0).any()
        assert weights.values == pytest.approx(np.mean(member_values, axis=0), abs=1e-6)


@pytest.mark.parametrize("features", FEATURE_SETS)
def test_extractor_is_invariant_to_pair_batch_size(features, monkeypatch):
    system, text = (
        trained([Annotation({ADA: 1, FORD: 1}, {JOINED: 1})], features=features),
        HashedPassages.from_analyses([WORDS] * 5),
    )
    monkeypatch.setattr("nnre_allennlp.perceptron.extractor.PAIR_BATCH_SIZE", 2)
    assert system(text) == system(HashedPassages.from_analyses([WORDS])) * 5


@pytest.mark.parametrize(
    ("second_order", "tags"),
    [(False, [0, 1, 2, 0, 3, 4, 4, 4, 4]), (True, [3, 4, 4, 4, 4, 4, 1, 2, 1])],
)
def test_extractor_weights_match_released_archives(second_order, tags):
    system = PerceptronExtractor(
        LABELS, Settings(second_order=second_order, hash_bits=8), ["NAM", "PRO"]
    )
    assert list(system.get_weights()) == [
        "tagger 0",
        "classifier",
        "relation detector",
        "mention typer",
    ]
    for table in system.get_weights().values():
        table.values[:] = np.sin(np.arange(len(table.values)) ** 2) / 10
    words = ["Ada", "joined", "Ford", "in", "1990", ",", "Bo", "told", "us"]
    text = HashedPassages.from_analyses(
        [Analysis(words, "NVNPD,NVN", words, [(1, "VP"), (4, "NP")], [[FORD]])]
    )
    assert system.taggers[0](extract_word_features(text), text.bounds).tolist() == tags

    spans = text.to_spans([[ADA, FORD]])
    entities = system.build_beam(system.classifier(extract_mention_features(text, spans)))
    relations = system.detect_relations(text, spans, entities)
    best = [choices[0] for choices in entities.to_choices() + relations.to_choices()]
    assert np.allclose(best, [(1, 0.6875), (0, 0.7368), (2, 0.6509)], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("architecture", "roth"),
        ("second_order", "yes"),
        ("features", "all"),
        ("tagger_weight", -1),
        ("hash_bits", 64),
        ("beam_size", 0),
        ("beam_ratio", 0.01),
        ("candidates", 2.5),
        ("entity_weight", -1),
        ("softmax_scale", float("nan")),
    ],
)
def test_extractor_settings_report_invalid_value(name, value):
    with pytest.raises(InputError, match=f"The setting {name} must be .* got"):
        Settings(**{name: value})

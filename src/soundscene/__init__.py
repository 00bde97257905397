"""Acoustic scene retrieval and classification: the package behind the soundscene book."""

lazy from soundscene.audio import MIXES, SAMPLE_RATE, load_audio, mix
lazy from soundscene.datasets.loading import load_dataset
lazy from soundscene.errors import InputError
lazy from soundscene.evaluation.classification import cross_predict
lazy from soundscene.evaluation.comparison import Comparison
lazy from soundscene.evaluation.retrieval import retrieval_scores
lazy from soundscene.features.extraction import extract
lazy from soundscene.features.joint import JointScattering
lazy from soundscene.features.mfcc import MFCC, BaselineMFCC, mfcc
lazy from soundscene.features.scattering import Scattering, log_scattering
lazy from soundscene.labelling.model import SceneModel
lazy from soundscene.models.bag_of_frames import bag_of_frames_distances
lazy from soundscene.models.class_gmm import ClassGMM
lazy from soundscene.models.recommended import recommended_distances
lazy from soundscene.models.recommended_classifier import RecommendedClassifier
lazy from soundscene.models.svm import LinearSVM
lazy from soundscene.models.voting import FrameVoter
lazy from soundscene.reporting.results import load_published, load_results
lazy from soundscene.reporting.spreadsheets import write_csv

__all__ = [
    "MFCC",
    "MIXES",
    "SAMPLE_RATE",
    "BaselineMFCC",
    "ClassGMM",
    "Comparison",
    "FrameVoter",
    "InputError",
    "JointScattering",
    "LinearSVM",
    "RecommendedClassifier",
    "Scattering",
    "SceneModel",
    "bag_of_frames_distances",
    "cross_predict",
    "extract",
    "load_audio",
    "load_dataset",
    "load_published",
    "load_results",
    "log_scattering",
    "mfcc",
    "mix",
    "recommended_distances",
    "retrieval_scores",
    "write_csv",
]

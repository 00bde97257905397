"""Acoustic scene retrieval and classification: the package behind the soundscene book."""

from importlib import import_module
from typing import Any

# Names are imported on first use, so that `import soundscene` costs nothing.
_HOMES = {
    "InputError": "errors",
    "MIXES": "audio",
    "SAMPLE_RATE": "audio",
    "load_audio": "audio",
    "mix": "audio",
    "load_dataset": "datasets.loading",
    "extract": "features.extraction",
    "MFCC": "features.mfcc",
    "BaselineMFCC": "features.mfcc",
    "mfcc": "features.mfcc",
    "Scattering": "features.scattering",
    "log_scattering": "features.scattering",
    "JointScattering": "features.joint",
    "bag_of_frames_distances": "models.bag_of_frames",
    "ClassGMM": "models.class_gmm",
    "FrameVoter": "models.voting",
    "LinearSVM": "models.svm",
    "recommended_distances": "models.recommended",
    "RecommendedClassifier": "models.recommended_classifier",
    "SceneModel": "labelling.model",
    "Comparison": "evaluation.comparison",
    "cross_predict": "evaluation.classification",
    "retrieval_scores": "evaluation.retrieval",
    "load_published": "reporting.results",
    "load_results": "reporting.results",
    "write_csv": "reporting.spreadsheets",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'soundscene' has no attribute {name!r}")
    return getattr(import_module(f"soundscene.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

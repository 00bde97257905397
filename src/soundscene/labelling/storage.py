"""The model file: a NumPy `.npz` archive of plain numbers, read without pickle.

Format 1. `header` is UTF-8 JSON, as bytes: `format`, `format_version`, `written_by`, `method`,
`scattering` (every setting), `sample_rate`, `window`, `classes`, and `clips` (the training clips'
`file`, `start`, `end` and `label`). The other entries are:

- for every method: `paths` (order, frequency and rate of each coefficient), `clip_statistics`
  and `clip_covariance`;
- for `recommended`: `window_statistics`, `window_covariance`, `window_classes`, `weights`,
  `sharpness`, `centres`, `matrices` and `coefficients`;
- for `scattering_svm`: `mean`, `scale`, `coef` and `intercept`.

Every later release must open this format and give the same labels; tests hold it to that with
committed files. To change what an entry means, write a new version and keep this one's reader.
"""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from soundscene.errors import InputError
from soundscene.features.scattering import Scattering
from soundscene.labelling.trained import CLIP_COLUMNS, Trained
from soundscene.models.kernel_ridge import Metric
from soundscene.models.recommended_classifier import RecommendedClassifier
from soundscene.models.svm import LinearSVM
from soundscene.models.views import Summaries, three_views
from soundscene.models.voting import FrameVoter

FORMAT = "soundscene-model"
FORMAT_VERSION = 1
Arrays = dict[str, Any]


def write_model(trained: Trained, file: BinaryIO) -> None:
    """Write a model in the current format."""
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"soundscene {version('soundscene')}",
        "method": trained.method,
        "scattering": asdict(trained.scattering),
        "sample_rate": trained.sample_rate,
        "window": trained.window,
        "classes": trained.classifier.classes_.tolist(),
        "clips": trained.clips.to_dict("list"),
    }
    pack = _pack_recommended if trained.method == "recommended" else _pack_svm
    np.savez(
        file,
        header=np.frombuffer(json.dumps(header).encode(), np.uint8),
        paths=trained.paths.to_numpy(float),
        clip_statistics=trained.summaries.statistics,
        clip_covariance=trained.summaries.covariance,
        **pack(trained.classifier),
    )


def read_model(path: Path) -> Trained:
    """Read a model of any format up to the current one."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name a saved model, such as model.npz.")
    unusable = InputError(
        f"{path} is damaged, or is not a soundscene model. Copy it again, or train a new one."
    )
    # Damage surfaces as almost any exception of the zip, array and JSON readers.
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            header = json.loads(stored["header"].tobytes())
            if header["format"] != FORMAT:
                raise unusable
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} is in model format {header['format_version']}, and this release "
                    f"reads up to format {FORMAT_VERSION}. Upgrade soundscene."
                )
            return _unpack(header, dict(stored))
    except InputError, PermissionError, MemoryError:
        raise
    except Exception as error:
        raise unusable from error


def _unpack(header: dict[str, Any], arrays: Arrays) -> Trained:
    scattering = Scattering(**header["scattering"])
    np.testing.assert_allclose(scattering.paths.to_numpy(float), arrays["paths"])
    unpack = {"recommended": _unpack_recommended, "scattering_svm": _unpack_svm}[header["method"]]
    classifier = unpack(arrays, scattering, header["window"])
    classifier.classes_ = pd.Series(header["classes"]).to_numpy()
    return Trained(
        method=header["method"],
        classifier=classifier,
        scattering=scattering,
        columns=np.ones(len(arrays["paths"]), bool),
        sample_rate=header["sample_rate"],
        window=header["window"],
        clips=pd.DataFrame(header["clips"])[CLIP_COLUMNS],
        summaries=Summaries(arrays["clip_statistics"], arrays["clip_covariance"]),
    )


def _pack_recommended(classifier: RecommendedClassifier) -> Arrays:
    return {
        "window_statistics": classifier.summaries_.statistics,
        "window_covariance": classifier.summaries_.covariance,
        "window_classes": classifier.codes_,
        "weights": classifier.weights_,
        "sharpness": classifier.sharpness_,
        "centres": classifier.metric_.centres,
        "matrices": classifier.metric_.matrices,
        "coefficients": classifier.coefficients_,
    }


def _unpack_recommended(arrays: Arrays, scattering: Scattering, window: int) -> Any:
    classifier = RecommendedClassifier(scattering)
    classifier.paths_, classifier.window_ = scattering.paths, window
    classifier.summaries_ = Summaries(arrays["window_statistics"], arrays["window_covariance"])
    classifier.codes_, classifier.coefficients_ = arrays["window_classes"], arrays["coefficients"]
    classifier.weights_, classifier.sharpness_ = arrays["weights"], float(arrays["sharpness"])
    classifier.metric_ = Metric(arrays["centres"], arrays["matrices"])
    views = three_views(classifier.summaries_.statistics, classifier.paths_)
    classifier.anchors_ = classifier.metric_(views)
    return classifier


def _pack_svm(voter: FrameVoter) -> Arrays:
    svm = voter.estimator_
    return {
        "mean": voter.mean_,
        "scale": voter.scale_,
        "coef": svm.coef_,
        "intercept": svm.intercept_,
    }


def _unpack_svm(arrays: Arrays, scattering: Scattering, window: int) -> Any:
    voter, svm = FrameVoter(LinearSVM()), LinearSVM()
    svm.coef_, svm.intercept_ = arrays["coef"], arrays["intercept"]
    svm.classes_ = np.arange(max(len(svm.coef_), 2))
    voter.mean_, voter.scale_, voter.estimator_ = arrays["mean"], arrays["scale"], svm
    voter.n_features_in_ = svm.n_features_in_ = len(voter.mean_)
    return voter

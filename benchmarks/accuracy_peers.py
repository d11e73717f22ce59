"""The methods that `auto` is measured against."""

import warnings

import graphlearning
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

NEIGHBOURS = 10
# They warn of slow convergence, of empty rows, and of many classes among few labels.
warnings.simplefilter("ignore")


def encoded(frame):
    """Z-scores, with the median for a gap, and a 0/1 column for each level and for a gap."""
    numbers = frame.select_dtypes("number").dropna(axis=1, how="all")
    numbers = numbers.fillna(numbers.median())
    blocks = [(numbers - numbers.mean()) / numbers.std().replace(0, 1)]
    blocks += [
        pd.get_dummies(frame[name].fillna("")) for name in frame.select_dtypes(exclude="number")
    ]
    return np.hstack(blocks).astype(float)


def supervised(features, rows, given, class_weight=None):
    """By name, every row's class from three models and from the mean of their probabilities."""
    models = {
        "logistic": LogisticRegression(max_iter=1000),
        "forest": RandomForestClassifier(random_state=0),
        "LightGBM": LGBMClassifier(min_child_samples=3, num_leaves=15, n_jobs=1, verbose=-1),
    }
    found = {
        name: model.set_params(class_weight=class_weight)
        .fit(features[rows], given)
        .predict_proba(features)
        for name, model in models.items()
    }
    found["their mean"] = sum(found.values())
    return {name: np.unique(given)[each.argmax(axis=1)] for name, each in found.items()}


def on_numbers(features):
    """By name, functions from the labelled rows and their classes, 0 to c - 1, to every class."""
    distances, indices = NearestNeighbors().fit(features).kneighbors(features, NEIGHBOURS + 1)
    # Its weights are NaN for a row with ten copies, unless the distances are kept above zero.
    weights = graphlearning.weightmatrix.knn(None, NEIGHBOURS, knn_data=(indices, distances + 1e-9))

    def trained(model):
        return lambda rows, given: model.fit(features[rows], given).predict(features)

    return {
        "randomwalk": graphlearning.ssl.randomwalk(weights).fit_predict,
        "laplace": graphlearning.ssl.laplace(weights).fit_predict,
        "wnll": graphlearning.ssl.laplace(weights, reweighting="wnll").fit_predict,
        "poisson": graphlearning.ssl.poisson(weights).fit_predict,
        "logistic": trained(LogisticRegression(max_iter=1000)),
        "1-NN": trained(KNeighborsClassifier(1)),
    }

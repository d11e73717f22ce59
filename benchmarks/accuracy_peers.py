"""The methods that `auto` is measured against. Each gets z-scores, and graphs get 10 neighbours."""

import warnings

import graphlearning
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading

NEIGHBOURS = 10
MOST_SPREADING_ROWS = 5000


def poisson_on_raw(features):
    """As its authors run it on images: unscaled, on GraphLearning's own approximate graph."""
    return graphlearning.ssl.poisson(
        graphlearning.weightmatrix.knn(features, NEIGHBOURS)
    ).fit_predict


def peers(features):
    """By name, functions from the labelled rows and their classes, 0 to c - 1, to every class."""
    warnings.simplefilter("ignore")  # they warn of slow convergence and of empty rows
    scaled = StandardScaler().fit_transform(features)
    distances, indices = NearestNeighbors().fit(scaled).kneighbors(scaled, NEIGHBOURS + 1)
    # Its weights are NaN for a row with ten copies, unless the distances are kept above zero.
    weights = graphlearning.weightmatrix.knn(None, NEIGHBOURS, knn_data=(indices, distances + 1e-9))

    def supervised(model):
        return lambda rows, given: model.fit(scaled[rows], given).predict(scaled)

    def spreading(model):
        def predict(rows, given):
            marked = np.full(len(scaled), -1)
            marked[rows] = given
            return model.fit(scaled, marked).transduction_

        return predict

    found = {
        "randomwalk": graphlearning.ssl.randomwalk(weights).fit_predict,
        "laplace": graphlearning.ssl.laplace(weights).fit_predict,
        "wnll": graphlearning.ssl.laplace(weights, reweighting="wnll").fit_predict,
        "poisson": graphlearning.ssl.poisson(weights).fit_predict,
        "logistic": supervised(LogisticRegression(max_iter=1000)),
        "1-NN": supervised(KNeighborsClassifier(1)),
    }
    if len(scaled) <= MOST_SPREADING_ROWS:
        found["spread-knn"] = spreading(LabelSpreading("knn", n_neighbors=NEIGHBOURS))
        found["spread-rbf"] = spreading(LabelSpreading("rbf"))
    return found

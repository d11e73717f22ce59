from llgc_repro.labelling.estimator import GraphClassifier as GraphClassifier

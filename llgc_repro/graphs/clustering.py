from llgc_repro.graphs.base import Clustering as Clustering

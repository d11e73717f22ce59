# Figure 1 under the reading that comes nearest to the paper's description. It was found by the
# search in sensitivity.yaml, not stated by the paper, and so is no evidence for the claims.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods:
  - {graph: rbf, sigma: 1}
  - l1
  - l0
  - {graph: l0-kmeans, clusters: 5}
sampling: random

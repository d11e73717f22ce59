# The paper's claims under other readings of what it leaves open. Each setting is changed alone,
# in every method that has it, and under every scale and sampling.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
scale: [minmax, zscore, none]
sampling: [stratified, random, per-class]
methods:
  - {graph: [rbf, l1, l0, l0-kmeans]}
  - kmeans-vote
  - {graph: [rbf, l1, l0, l0-kmeans], alpha: [0.5, 0.9]}
  # Sigma, as a share of the mean distance to the 10th nearest row. The default is a third.
  - {graph: rbf, width: [0.15, 1]}
  - {method: [l0-kmeans, kmeans-vote], clusters: [2, 5, 12]}
  - {method: [l0-kmeans, kmeans-vote], seed: [1, 2]}
  - {graph: [l0, l0-kmeans], steps: [2, 10]}
  - {graph: [l0, l0-kmeans], pursuit: omp}
  - {method: [rbf, l1, l0, l0-kmeans, kmeans-vote], unreached: abstain}

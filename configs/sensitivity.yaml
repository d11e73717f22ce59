# A search of the readings of what the paper leaves open. Each variant of LLGC(l0,K) meets each
# variant of its rivals that agrees with it on shared settings, under every scale and sampling.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
scale: [minmax, zscore, none]
sampling: [stratified, random, per-class]
methods:
  - {graph: [rbf, l1, l0, l0-kmeans]}
  - kmeans-vote
  # The joint grid: α, σ and K. A width gives σ as a share of the distance to the 10th nearest row.
  - {graph: [rbf, l1, l0, l0-kmeans], alpha: [0.9, 0.5]}
  - {graph: rbf, sigma: [1, 3], alpha: [0.99, 0.9, 0.5]}
  - {graph: rbf, width: [0.15, 1], alpha: [0.99, 0.9, 0.5]}
  - {graph: l0-kmeans, clusters: [2, 5, 10, 20], alpha: [0.99, 0.9, 0.5]}
  - {method: kmeans-vote, clusters: [2, 5, 10, 20]}
  # Lesser choices, each with every σ.
  - {method: [l0-kmeans, kmeans-vote], seed: 1}
  - {graph: [l0, l0-kmeans], steps: [2, 10]}
  - {graph: [l0, l0-kmeans], pursuit: omp}
  - {method: [rbf, l1, l0, l0-kmeans, kmeans-vote], unreached: abstain}

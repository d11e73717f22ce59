# Figure 1 with every method tuned alike: on each split, from the given labels alone, over the same
# three values of α and four of its graph's main setting. The l1 graph has no setting.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods:
  - {graph: rbf, width: [0.333, 0.15, 0.5, 1], alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: l1, alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: l0, steps: [5, 2, 10, 20], alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: l0-kmeans, clusters: [null, 5, 10, 20], alpha: [0.99, 0.9, 0.5], select: leave-one-out}

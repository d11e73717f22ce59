# The grids of tuned.yaml, picked from by test accuracy on each split: the most that tuning could give.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods:
  - {graph: rbf, width: [0.333, 0.15, 0.5, 1], alpha: [0.99, 0.9, 0.5], select: oracle}
  - {graph: l1, alpha: [0.99, 0.9, 0.5], select: oracle}
  - {graph: l0, steps: [5, 2, 10, 20], alpha: [0.99, 0.9, 0.5], select: oracle}
  - {graph: l0-kmeans, clusters: [null, 5, 10, 20], alpha: [0.99, 0.9, 0.5], select: oracle}

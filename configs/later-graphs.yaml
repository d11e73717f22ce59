# Two sparse graphs that came after the paper, beside its own and plain nearest neighbours: at the
# default α, and with α picked on each split from the given labels.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods:
  - {graph: [l0, l0-kmeans, nnk, lle, knn]}
  - {graph: l0, alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: l0-kmeans, alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: nnk, alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: lle, alpha: [0.99, 0.9, 0.5], select: leave-one-out}
  - {graph: knn, alpha: [0.99, 0.9, 0.5], select: leave-one-out}

# scikit-learn's 1,797 handwritten digits, with 1 to 10 labels a class.
dataset: digits
scale: none
sampling: per-class
label_counts: [1, 2, 3, 5, 10]
methods:
  - auto
  - 1nn
  - {graph: knn, propagation: [llgc, harmonic, poisson]}

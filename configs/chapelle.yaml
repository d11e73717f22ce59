# The benchmark of Chapelle, Schölkopf and Zien (2006): 12 fixed splits of 10 and of 100 labels.
# It needs the extra `chapelle`. Features are used as published.
dataset: [g241c, g241d, digit1, usps, coil, bci, text]
splits: published
scale: none
methods:
  - auto
  - 1nn
  - {graph: knn, propagation: [llgc, harmonic, poisson]}
  - {graph: knn, k: [5, 10, 20], alpha: [0.5, 0.9, 0.99], select: leave-one-out}

# The paper's method beside simple controls, and beside other ways to spread labels on a graph.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods:
  - l0-kmeans
  - majority
  - 1nn
  - logistic
  - kmeans-vote
  - {graph: knn, propagation: [harmonic, poisson]}
  - {name: rbf+class-mass, graph: rbf, class_mass: true}

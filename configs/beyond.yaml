# The default method beside the paper's four and the controls.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods: [auto, rbf, l1, l0, l0-kmeans, majority, 1nn, logistic, kmeans-vote]

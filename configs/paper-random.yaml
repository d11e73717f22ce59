# The whole paper with its own sampling: labels drawn at random, with at least one a class.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods: [rbf, l1, l0, l0-kmeans]
label_counts: [5, 10, 15, 20, 25, 30]
repeats: 20
sampling: random
scale: minmax
seed: 0

# The whole paper: Figure 1, Tables 1 and 2, and a verdict on each claim.
dataset: [ecoli, dermatology, diabetes, hepatitis, ionosphere, iris, sonar, wine]
methods: [rbf, l1, l0, l0-kmeans]
label_counts: [5, 10, 15, 20, 25, 30]
repeats: 20
sampling: stratified
scale: minmax
seed: 0
moons: true

# A stand-in for panel (g) of the paper's Figure 1, whose caption is lost.
dataset: sonar
methods: [rbf, l1, l0, l0-kmeans]
label_counts: [5, 10, 15, 20, 25, 30]
repeats: 20
sampling: stratified
scale: minmax
seed: 0

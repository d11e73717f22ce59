# Panel (e) of the paper's Figure 1.
dataset: ionosphere
methods: [rbf, l1, l0, l0-kmeans]
label_counts: [5, 10, 15, 20, 25, 30]
repeats: 20
sampling: stratified
scale: minmax
seed: 0

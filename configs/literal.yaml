# The paper's Table 2 for row-by-row code, which may be nearer to what its authors timed.
dataset: [diabetes, ionosphere]
methods: [rbf-literal, l1-literal, l0-literal, l0-kmeans-literal]

# Graph networks beside our methods, on Cora's public split. See docs/links.md for the file.
dataset: {path: cora.npz}
splits: published
methods:
  - auto
  - {graph: links, alpha: [0.5, 0.9, 0.99], select: validation}
  - correct-and-smooth
  - {name: gcn, graph: links, propagation: "networks:gcn"}
  - {name: appnp, graph: links, propagation: "networks:appnp"}

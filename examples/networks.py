"""PyTorch Geometric's GCN and APPNP as propagations, at the sizes of their papers.

Each gets the features because it names them. Neither sees a validation label.
"""

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, dropout, relu
from torch_geometric.nn import APPNP, GCNConv, Linear
from torch_geometric.utils import from_scipy_sparse_matrix


def gcn(weights, labels, features, hidden=16, seed=0):
    """Kipf and Welling (2017)."""
    torch.manual_seed(seed)
    graph = _graph(weights)
    first = GCNConv(features.shape[1], hidden, cached=True)
    second = GCNConv(hidden, labels.shape[1], cached=True)

    def network(x, training):
        return second(dropout(relu(first(x, *graph)), 0.5, training), *graph)

    return _train(network, first, second, features, labels)


def appnp(weights, labels, features, hidden=64, seed=0):
    """Gasteiger, Bojchevski and Günnemann (2019)."""
    torch.manual_seed(seed)
    graph = _graph(weights)
    first, second = Linear(features.shape[1], hidden), Linear(hidden, labels.shape[1])
    spread = APPNP(K=10, alpha=0.1, cached=True)

    def network(x, training):
        return spread(second(dropout(relu(first(x)), 0.5, training)), *graph)

    return _train(network, first, second, features, labels)


def _graph(weights):
    edge_index, edge_weight = from_scipy_sparse_matrix(sparse.coo_matrix(weights))
    return edge_index, edge_weight.float()


def _train(network, first, second, features, labels):
    # Each row sums to 1. Words are sparse, and dropout on their zeros would take most of the time.
    rows = sparse.coo_array(features)
    values = torch.tensor(rows.data / abs(rows).sum(axis=1)[rows.row], dtype=torch.float32)
    places = torch.tensor(np.array(rows.coords), dtype=torch.long)

    def inputs(training):
        kept = dropout(values, 0.5, training)
        return torch.sparse_coo_tensor(places, kept, rows.shape, check_invariants=False)

    labelled = labels.any(axis=1)
    classes = torch.tensor(labels[labelled].argmax(axis=1))
    layers = [{"params": first.parameters(), "weight_decay": 5e-4}, {"params": second.parameters()}]
    optimiser = torch.optim.Adam(layers, lr=0.01)
    for _ in range(200):
        optimiser.zero_grad()
        cross_entropy(network(inputs(True), True)[labelled], classes).backward()
        optimiser.step()
    with torch.no_grad():
        return network(inputs(False), False).softmax(dim=1).numpy()

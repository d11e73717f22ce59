"""The worked example's networks, which need PyTorch Geometric."""

from pathlib import Path

import numpy as np
import pytest

from llgc_repro import run

pytestmark = pytest.mark.models
EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_networks_learn_from_a_data_object_and_its_masks(monkeypatch):
    import torch
    from torch_geometric.data import Data
    from torch_geometric.utils import stochastic_blockmodel_graph

    torch.manual_seed(0)
    monkeypatch.syspath_prepend(EXAMPLES)
    classes, is_given = torch.arange(300) // 100, torch.arange(300) % 100 < 5
    data = Data(
        x=(torch.rand(300, 30) < 0.1 + 0.15 * (torch.arange(30) % 3 == classes[:, None])).float(),
        y=classes,
        edge_index=stochastic_blockmodel_graph([100] * 3, 0.005 + 0.06 * np.eye(3)),
        train_mask=is_given,
        test_mask=~is_given,
    )
    networks = {"graph": "links", "propagation": ["networks:gcn", "networks:appnp"]}
    results = run({"dataset": data, "splits": "published", "methods": [networks, "logistic"]})
    accuracy = results.trials.set_index("method")["accuracy"]
    assert min(accuracy["links+gcn"], accuracy["links+appnp"]) > 0.85 > accuracy["logistic"]

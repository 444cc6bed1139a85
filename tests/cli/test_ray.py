"""A real Ray cluster of two nodes, on this machine."""

import json

import pytest
from support import wait_for
from test_tune import QUICKLY, journal, residual_net


@pytest.fixture
def cluster(python, monkeypatch):
    cluster_utils = pytest.importorskip("ray.cluster_utils")
    for name, value in (python.env | {"RAY_USAGE_STATS_ENABLED": "0"}).items():
        monkeypatch.setenv(name, value)
    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100 << 20}
    head = node | {"include_dashboard": False}
    cluster = cluster_utils.Cluster(initialize_head=True, head_node_args=head)
    cluster.add_node(**node)
    yield cluster
    cluster.shutdown()


def test_a_node_that_dies_mid_run_loses_no_trial(python, cluster):
    search = (residual_net(), *QUICKLY, "--max-error", "5%", "--max-trials", 5)
    with python.start("tune", *search, "--ray", cluster.address, "--json", "-") as process:
        wait_for(lambda: journal() or process.poll() is not None, 180)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    assert "one worker fewer" in errors
    trials = json.loads(output)["tuning"]["trials"]
    assert [trial["name"] for trial in trials[:2]] == ["fp32", "int8"]
    assert not any(trial["error"] for trial in trials)


def test_a_cluster_that_has_scaled_to_zero_is_asked_for_a_gpu(python, cluster):
    """The test plays the autoscaler: it states a group of GPU nodes, and adds one on demand."""
    from ray import _raylet
    from ray.autoscaler.v2.sdk import get_cluster_resource_state
    from ray.core.generated import autoscaler_pb2

    config = autoscaler_pb2.ClusterConfig()
    config.node_group_configs.add(max_count=4, resources={"CPU": 1, "GPU": 1})
    gcs = _raylet.GcsClient(address=cluster.address)
    gcs.report_cluster_config(config.SerializeToString())
    python.command = [python.command[0], "-m", "trtdyno._ray"]
    with python.start(cluster.address, "--count") as process:
        (wanted,) = wait_for(lambda: get_cluster_resource_state(gcs).pending_resource_requests)
        assert wanted.request.resources_bundle["GPU"] == 1
        cluster.add_node(num_cpus=1, num_gpus=1, object_store_memory=100 << 20)
        assert process.communicate(timeout=120)[0] == "1\n"

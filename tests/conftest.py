import os

import pytest
import torch

os.environ.update(MPLBACKEND="Agg", OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="1")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the feature cache and the explorer's state away from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("DRUMVAE_CACHE", "DRUMVAE_DATA"):
            patch.setenv(variable, str(tmp_path_factory.mktemp(variable.lower())))
        yield


@pytest.fixture(autouse=True)
def one_thread():
    """Threads only slow such small work, and the number of them changes a training run's bytes."""
    torch.set_num_threads(1)

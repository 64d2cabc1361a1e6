import os

import pytest

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the feature cache and the explorer's state away from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("DRUMVAE_CACHE", "DRUMVAE_DATA"):
            patch.setenv(variable, str(tmp_path_factory.mktemp(variable.lower())))
        yield

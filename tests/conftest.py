import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and outside format files, which is not part of the repository."""
    if not (folder := os.environ.get("VOXTRACE_SHARED")):
        pytest.skip("VOXTRACE_SHARED is not set")
    return Path(folder).resolve()

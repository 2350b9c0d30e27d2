import hashlib

import pytest

from labkit import MeasurementError
from labkit.toolchains.npm import NpmPackage, npm_tarball

PACKAGE = NpmPackage("sample", "1.0.0", hashlib.sha256(b"right").hexdigest())


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", tmp_path.as_uri())
    (tmp_path / "sample/-").mkdir(parents=True)
    return tmp_path / "sample/-/sample-1.0.0.tgz"


def test_a_package_is_downloaded_once_and_again_if_damaged(served, tmp_path):
    served.write_bytes(b"right")
    assert npm_tarball(PACKAGE) == b"right"
    (tmp_path / "cache/packages" / served.name).write_bytes(b"rig")
    assert npm_tarball(PACKAGE) == b"right"
    served.unlink()
    assert npm_tarball(PACKAGE) == b"right"


def test_a_missing_or_different_package_is_refused(served):
    with pytest.raises(MeasurementError, match="Could not download"):
        npm_tarball(PACKAGE)
    served.write_bytes(b"wrong")
    with pytest.raises(MeasurementError, match="pinned hash"):
        npm_tarball(PACKAGE)

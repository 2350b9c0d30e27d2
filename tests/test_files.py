import os

from labkit.files import folder_size_bytes


def test_a_file_that_vanishes_does_not_stop_a_folder_being_sized(tmp_path, monkeypatch):
    (tmp_path / "kept").write_text("12345")
    listing = [(str(tmp_path), [], ["gone.o.tmp", "kept"])]
    monkeypatch.setattr(os, "walk", lambda _: listing)
    assert folder_size_bytes(tmp_path) == 5

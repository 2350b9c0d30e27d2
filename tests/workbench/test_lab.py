import json
import urllib.error
import urllib.request

import psutil
import pytest

from labkit.workbench.jupyter import prepare_lab


def test_lab_listens_on_loopback_and_wants_its_token(lab_server):
    listening = psutil.Process(lab_server["pid"]).net_connections()
    assert {each.laddr.ip for each in listening if each.status == "LISTEN"} == {"127.0.0.1"}
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(f"{lab_server['url']}api/contents")
    with fetch(f"{lab_server['url']}labkit/report?run=.") as reply:
        assert "/login" in reply.url
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(f"{lab_server['url']}labkit/report?run=.&token={lab_server['token']}")
    with fetch(f"{lab_server['url']}api/contents?token={lab_server['token']}") as reply:
        names = {entry["name"] for entry in json.load(reply)["content"]}
    assert "my notebooks" in names


@pytest.mark.parametrize(
    ("given", "top", "first_page"),
    [
        ("my notebooks", "work", "my%20notebooks/panel.ipynb?file-browser-path=/"),
        ("../elsewhere", "", "elsewhere/panel.ipynb?file-browser-path=/work"),
    ],
)
def test_the_lab_shows_the_folder_where_it_started(tmp_path, monkeypatch, given, top, first_page):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    argv, environment = prepare_lab(given, port=None, browser=False)
    assert f"--ServerApp.root_dir={tmp_path / top}" in argv
    assert environment["LABKIT_LAB_FIRST_PAGE"] == f"lab/tree/{first_page}"
    assert not [word for word in argv if "?" in word]  # Jupyter adds "?token=" to its address


def test_an_edited_copy_is_never_replaced(tmp_path):
    (tmp_path / "parallel_gc.ipynb").write_text("mine")
    prepare_lab(tmp_path, port=None, browser=False)
    assert (tmp_path / "parallel_gc.ipynb").read_text() == "mine"
    assert (tmp_path / "compare.ipynb").exists()

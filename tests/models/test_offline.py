import pytest


@pytest.fixture
def no_network(tmp_path):
    return {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub"), "PEERPULSE_CACHE": str(tmp_path / "cache")}


def test_a_failed_download_names_the_way_round_it_and_that_way_works(command, posts_file, tmp_path, no_network):
    study = ["--study", tmp_path / "study"]
    command("import", posts_file(text=["I feel awful today."]), *study)
    said = command("analyze", *study, env=no_network, fails=True)
    assert "Could not download" in said
    assert "peerpulse models DIR" in said

    command("models", tmp_path / "models")
    assert "Analysed 1 " in command("analyze", *study, "--models", tmp_path / "models", env=no_network)


def test_a_damaged_models_folder_is_refused_by_name(command, study, tmp_path, no_network):
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    said = command("analyze", "--study", study.path, "--models", tmp_path, env=no_network, fails=True)
    assert "model.safetensors is damaged" in said

from forget_traces import NAME, PHRASE, planted_forum, traces

import peerpulse as pp


def test_the_words_that_an_experiment_kept_in_the_study_go_too(tmp_path, monkeypatch):
    monkeypatch.setenv("PEERPULSE_KEYS", str(tmp_path / "keys"))
    posts = planted_forum(6)
    posts.write_csv(tmp_path / "posts.csv")
    labelled = posts.select("body", label=posts["body"].str.contains(PHRASE).replace_strict({True: "a", False: "b"}))
    labelled.write_csv(tmp_path / "labels.csv")
    (tmp_path / "design.toml").write_text('[[runs]]\nfeatures = ["tfidf"]\nlearners = ["linear-svm"]\n')
    study = pp.Study(tmp_path / "study")
    study.import_files(tmp_path / "posts.csv")
    pp.experiment(tmp_path / "labels.csv", tmp_path / "design.toml", out=study.path / "experiments" / "mine")
    assert "top_features.csv" in traces(study)
    study.forget(authors=[NAME])
    assert traces(study) == {}

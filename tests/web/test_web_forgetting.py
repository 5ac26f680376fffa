from peerpulse.study.folder import FORGETTING


def test_no_post_is_shown_while_forgetting_is_unfinished(client, imported):
    study = imported(id=["1"], text=["My marzipan allergy is back."])
    browser = client(study)
    assert "marzipan" in browser.get("/read").text
    study.folder.catalogue.commit(FORGETTING, settings={"posts": ["1"]})
    shown = browser.get("/read").text
    assert "Forgetting is under way" in shown
    assert "marzipan" not in shown

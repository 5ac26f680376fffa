import json

import pytest
from forum_samples import ENGINES, LAYOUTS, PLAIN, SIDEBAR, THREAD, WHO, page, posts, with_second

from peerpulse.sources.forums.page import read_page


def said(found):
    return [(post.author, post.time and post.time[:16], post.text) for post in found.posts]


def expected(thread=THREAD):
    return [(each.author, each.time.isoformat()[:16], each.text) for each in thread]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("length", [1, 5])
def test_each_engine_gives_authors_times_and_texts_without_signatures(engine, length):
    found = read_page(page(posts(ENGINES[engine], THREAD[:length])))
    assert found.method == engine.removesuffix(" app")
    assert said(found) == expected(THREAD[:length])


@pytest.mark.parametrize("engine", ENGINES)
def test_the_general_method_reads_engines_that_it_does_not_know(engine):
    assert said(read_page(page(posts(ENGINES[engine])), general_only=True)) == expected()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("length", [1, 2, 5])
def test_unknown_layouts_are_cut_into_posts(layout, length):
    found = read_page(page(posts(LAYOUTS[layout], THREAD[:length])))
    assert (found.method, said(found)) == ("general", expected(THREAD[:length]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_post_of_several_paragraphs_stays_whole(layout):
    long = "One thing helped me.</p><p>It was ginger tea.</p><p>Another was a short walk."
    template = LAYOUTS[layout].replace("<p>{text}</p>", "{text}").replace("{text}", "<p>{text}</p>")
    texts = [post.text for post in read_page(with_second(long, template)).posts]
    assert texts == [THREAD[0].text, long.replace("</p><p>", "\n\n"), *(each.text for each in THREAD[2:])]


@pytest.mark.parametrize("opening", ["<section>{}</section>", "{}"])
@pytest.mark.parametrize("answers", [LAYOUTS["cards"], ENGINES["Drupal"]])
@pytest.mark.parametrize("length", [2, 3, 5])
def test_a_question_styled_apart_from_its_answers_is_found(opening, answers, length):
    question = posts(opening.format(f'<p>Asked by {WHO} on {PLAIN}</p><div class="lead">{{text}}</div>'), THREAD[:1])
    html = page(question + f"<div>{posts(answers, THREAD[1:length])}</div>")
    assert said(read_page(html)) == expected(THREAD[:length])


def test_microdata_is_read():
    template = (
        '<div itemscope itemtype="https://schema.org/Comment"><span itemprop="author" itemscope><meta itemprop="name" '
        'content="{author}"></span><meta itemprop="dateCreated" content="{time}"><p itemprop="text">{text}</p></div>'
    )
    found = read_page(page(posts(template)))
    assert (found.method, said(found)) == ("schema.org", expected())


def test_json_ld_is_read_where_the_page_is_drawn_by_a_script():
    first, *rest = [
        {"@type": "Comment", "text": each.text, "author": {"name": each.author}, "datePublished": str(each.time)}
        for each in THREAD
    ]
    data = json.dumps({"@graph": [first | {"@type": "DiscussionForumPosting", "comment": rest}]})
    found = read_page(page("", head=f'<script type="application/ld+json">{data}</script>'))
    assert (found.method, said(found)) == ("schema.org", expected())


def test_a_list_of_threads_holds_no_posts():
    assert read_page(page(f"<ul>{SIDEBAR}</ul>")).posts == []


def test_an_article_holds_no_posts():
    article = posts(f"<article><p>By {WHO}, {PLAIN}</p><div><p>{{text}}</p></div></article>", THREAD[:1])
    assert read_page(f"<html><title>Tablets | The Daily Example</title><body>{article}").posts == []

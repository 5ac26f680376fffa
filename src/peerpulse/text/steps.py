"""The normaliser's named steps, and the presets made from them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from peerpulse.text import characters, markup, spelling, words
from peerpulse.text.wordlists import shipped_table


@dataclass(frozen=True)
class Options:
    """What the user can add to the steps."""

    abbreviations: dict[str, str]
    community: str | None
    products: list[str]
    subject: str | None

    def short_forms(self) -> dict[str, str]:
        """The user's meanings override the community's, which override the general ones."""
        table: dict[str, str] = {}
        community = shipped_table(f"communities/{self.community}") if self.community else {}
        for layer in (shipped_table("abbreviations"), community, self.abbreviations):
            table = {short: meaning for short, meaning in table.items() if short.lower() not in layer} | layer
        return table

    def own_words(self) -> set[str]:
        """Words that the user's and the community's lists vouch for."""
        table = self.short_forms()
        return set(" ".join([*table, *table.values(), *self.products]).lower().split())


@dataclass(frozen=True)
class Step:
    description: str
    run: Callable[[pl.Series, Options], pl.Series]
    per_word: bool = False  # it needs no context beyond white space, so it can run once per distinct word


def _slang(texts: pl.Series, options: Options) -> pl.Series:
    taken = {short.lower() for short in options.abbreviations}
    return words.look_up(texts, {short: full for short, full in shipped_table("slang").items() if short not in taken})


STEPS = {
    "retweets": Step("Removed the leading retweet mark", lambda t, _: markup.remove_retweet_marks(t)),
    "html": Step("Removed HTML tags and decoded entities", lambda t, _: markup.remove_html(t)),
    "markdown": Step("Removed Markdown marks", lambda t, _: markup.remove_markdown(t)),
    "urls": Step('Replaced URLs with "url"', lambda t, _: markup.replace_urls(t, "url")),
    "drop-urls": Step("Removed URLs", lambda t, _: markup.replace_urls(t, " ")),
    "drop-addresses": Step(
        "Removed e-mail addresses and bare domain names", lambda t, _: markup.remove_addresses(t), per_word=True
    ),
    "mentions": Step('Replaced mentions and pseudonyms with "@user"', lambda t, _: markup.replace_mentions(t, "@user")),
    "subject": Step(
        'Replaced mentions of the subject with "#subject" and all others with "#others"',
        lambda t, options: markup.replace_mentions(t, "#others", options.subject),
    ),
    "drop-mentions": Step(
        "Removed mentions and pseudonyms, other than the subject's",
        lambda t, options: markup.replace_mentions(t, " ", options.subject).str.replace_all(r"#others(?-u:\b)", " "),
    ),
    "quotes": Step("Straightened curly quotes", lambda t, _: characters.straighten_quotes(t)),
    "emoji": Step("Replaced emoji with their names, once per repeated emoji", lambda t, _: characters.name_emoji(t)),
    "emoticons": Step("Replaced emoticons with their names", lambda t, _: characters.name_emoticons(t), per_word=True),
    "contractions": Step(
        "Expanded contractions and removed the possessive 's", lambda t, _: words.expand_contractions(t), per_word=True
    ),
    "products": Step(
        'Replaced the listed product names with "product_name"',
        lambda t, options: words.look_up(t, dict.fromkeys(options.products, "product_name")),
    ),
    "hashtags": Step(
        "Split hashtags into words", lambda t, options: spelling.split_hashtags(t, options.own_words()), per_word=True
    ),
    "drop-hashtags": Step("Removed hashtags", lambda t, _: markup.remove_hashtags(t)),
    "attached-words": Step(
        "Split run-together words, except drug names",
        lambda t, options: spelling.split_attached(t, options.own_words()),
        per_word=True,
    ),
    "abbreviations": Step("Expanded health abbreviations", lambda t, options: words.look_up(t, options.short_forms())),
    "slang": Step("Expanded internet slang", _slang, per_word=True),
    "accents": Step("Removed accents from Latin letters", lambda t, _: characters.remove_accents(t), per_word=True),
    "spelling": Step(
        "Corrected spelling, except in drug names and words with digits or capitals",
        lambda t, options: spelling.correct(t, options.own_words()),
        per_word=True,
    ),
    "lowercase": Step("Converted to lower case", lambda t, _: t.str.to_lowercase(), per_word=True),
    "punctuation": Step(
        "Removed punctuation and symbols, except within numbers and doses",
        lambda t, _: characters.remove_punctuation(t),
        per_word=True,
    ),
    "numbers": Step("Removed bare numbers and single letters", lambda t, _: words.keep_content(t), per_word=True),
    "stop-words": Step(
        "Removed stop words, but not negations", lambda t, _: words.remove_listed(t, "stop_words"), per_word=True
    ),
    "lemmas": Step("Reduced known lower-case words to their lemmas", lambda t, _: words.lemmatise(t), per_word=True),
    "filler": Step("Removed negations and forum filler", lambda t, _: words.remove_listed(t, "filler"), per_word=True),
    "bigrams": Step("Added each pair of neighbouring words as a token", lambda t, _: words.add_bigrams(t)),
    "spaces": Step("Collapsed white space", lambda t, _: characters.tidy_spaces(t)),
}

_PRESETS = {
    # The sentence models are trained on this preset's output: changing it means training them again.
    "model": "retweets html markdown urls mentions quotes emoji spaces",
    "topics": "retweets html markdown drop-urls drop-mentions quotes drop-addresses accents lowercase contractions "
    "punctuation numbers lemmas stop-words filler",
    "paper-002-annotation": "retweets html drop-urls subject drop-hashtags spaces",
    "paper-002": "retweets html drop-urls drop-mentions drop-hashtags quotes emoji abbreviations emoticons "
    "contractions slang accents spelling lowercase punctuation stop-words",
    "paper-003": "retweets html markdown urls drop-mentions quotes products contractions hashtags attached-words "
    "abbreviations slang lowercase punctuation lemmas stop-words bigrams",
}
PRESETS = {name: tuple(steps.split()) for name, steps in _PRESETS.items()}

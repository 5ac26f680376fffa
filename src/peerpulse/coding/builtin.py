"""The built-in models' labels as ready-made codebooks, so that people can check and correct them."""

from peerpulse.coding.codebook import Codebook

_POLARITY = {
    "positive": "Good news or feeling for the patient: relief, a treatment that works, a clear test, thanks, praise.",
    "negative": "Bad news or feeling: suffering, side effects, a bad result, worry, criticism. Judge the news, not"
    " the words.",
    "neutral": "History, routine, plain advice or questions with no good or bad side, or an even mix of both.",
}
_FACTUALITY = {
    "fact": "Could be checked against evidence, whether or not it is true.",
    "opinion": "A judgement, guess, belief, wish or piece of advice.",
    "experience": "Something that the writer, or someone they know, has lived through, even if told with an opinion.",
}
_THEMES = {
    "adverse_effects": "Unwanted effects put down to a drug, device or procedure; not the illness's own symptoms.",
    "clinicians": "Doctors, nurses, clinics and hospitals: reaching or judging them, and what they said or did.",
    "support": "Asking members for advice, comfort or things; offering them; thanking for them.",
    "everyday_life": "Work, school, family, food, exercise, sleep, travel and relationships with a condition.",
    "diagnosis": "Symptoms of the illness, tests, results, staging, being diagnosed.",
    "finance": "Cost, insurance, bills, benefits, lost income.",
    "treatment": "Drugs, doses, surgery, devices, therapies and remedies, and whether they work.",
}

# Each is named for its column in the table `sentences`, or in `analysis` if its unit is the post.
BUILT_IN = {
    "polarity": Codebook("polarity", _POLARITY, unit="sentence"),
    "factuality": Codebook("factuality", _FACTUALITY, unit="sentence"),
    "themes": Codebook("themes", _THEMES, multiple=True),
}

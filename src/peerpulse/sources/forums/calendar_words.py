"""How European languages write dates."""

import unicodedata
from collections import defaultdict
from functools import lru_cache

# Slavic languages and Greek put the month in the genitive, and Finnish in the partitive.
_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "de": "januar/jänner februar/feber märz/mrz april mai juni juli august september oktober november dezember",
    "nl": "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "sv": "januari februari mars april maj juni juli augusti september oktober november december",
    "da": "januar februar marts april maj juni juli august september oktober november december/desember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "ro": "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "pl": "stycznia/styczeń lutego/luty marca/marzec kwietnia/kwiecień maja czerwca/czerwiec lipca/lipiec"
    " sierpnia/sierpień września/wrzesień października listopada grudnia/grudzień",
    "cs": "ledna/leden února března/březen dubna/duben května/květen června/červen července/červenec srpna/srpen"
    " září října/říjen listopadu prosince/prosinec",
    "fi": "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta"
    " marraskuuta joulukuuta",
    "hu": "január február március április május június július augusztus szeptember október november december",
    "tr": "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "ru": "января/январь февраля/февраль марта апреля/апрель мая/май июня/июнь июля/июль августа сентября/сентябрь"
    " октября/октябрь ноября/ноябрь декабря/декабрь",
    "el": "ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου νοεμβρίου"
    " δεκεμβρίου",
}
# Where the languages' abbreviations clash, the most widely used stands.
_SHORT = {"mar": 3, "marr": 11, "cer": 6, "cvc": 7, "cerven": 6}

TODAY = "today|heute|aujourd.hui|hoy|oggi|hoje|vandaag|i ?dag|dzisiaj|dziś|dnes|tänään|сегодня"
YESTERDAY = "yesterday|gestern|hier(?=,? (?:à )?\\d)|ayer|ieri|ontem|gisteren|i ?går|wczoraj|včera|eilen|вчера"
AGO_BEFORE = "vor|il y a|hace|há|před"
AGO_AFTER = "ago|fa|geleden|sedan|siden|temu|sitten|назад|atrás"
# Seconds, by how a unit's name starts. Weeks and longer are too rough to date a post.
UNITS = {
    1: ("sec", "sek", "seg", "сек"),
    60: ("min", "мин"),
    3600: ("hour", "hr", "stund", "heure", "hora", "ora", "ore", "uur", "tim", "godz", "hodin", "tunti", "час"),
    86400: ("day", "tag", "jour", "día", "dia", "giorn", "dag", "dni", "dzie", "dny", "päiv", "дн", "день"),
}
LONG_UNITS = ("w", "mo", "y", "d", "h", "ja", "sem", "an", "añ", "me", "mê", "maand", "sett", "år", "må", "ve")
# What stands before a date that is not the time of posting.
OTHER_DATE = (
    "edit|updated|modifi|bearbeitet|geändert|aktualisiert|dité|bewerkt|gewijzigd|redig|ändrad|edyt|zmien|upraven|muokat"
    "|редакт|измен|join|regist|since|seit|depuis|desde|inscri|iscritt|ingreso|anmeld|angemeldet|mitglied|beitritt"
    "|sinds|lid op|medlem|dołącz|rejestr|liitty|регистр|last (?:seen|active|visit|online|log|post|repl)|zuletzt|birth"
    "|currently|time now|aktuelle zeit|es ist jetzt|actuellement|nous sommes le"
)


def _folded(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(letter))


def _numbers() -> dict[str, int]:
    months = defaultdict(set)
    for language in _MONTHS.values():
        for number, forms in enumerate(language.split(), 1):
            for form in _folded(forms).split("/"):
                for length in range(3, len(form) + 1):
                    months[form[:length]].add(number)
    return {start: min(numbers) for start, numbers in months.items() if len(numbers) == 1} | _SHORT


_NUMBERS = _numbers()


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    """For a month's name or any abbreviation of it."""
    return _NUMBERS.get(_folded(word))

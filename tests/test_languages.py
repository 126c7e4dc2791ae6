"""Other languages: words, sentences and dates without any model, and meaning with the right one."""

from datetime import date, datetime

import pytest
from support import texts

from ebbing import InputError
from ebbing.text.dates import days_meant
from ebbing.text.foreign_dates import with_english_days
from ebbing.text.languages import LANGUAGES, language_of
from ebbing.text.statements import sentences

# A sentence about a cat, and one of its words in another form.
SAID = {
    "cs": ("Naše kočka je stará a spí v kuchyni.", "kuchyně"),
    "de": ("Die alte Katze schläft in den Häusern der Nachbarn.", "Haus"),
    "es": ("El gato viejo duerme en las habitaciones de arriba.", "habitación"),
    "fr": ("Le vieux chat dort sur les journaux de la cuisine.", "journal"),
    "hi": ("हमारी बूढ़ी बिल्ली किताबों पर सोती है।", "किताब"),
    "id": ("Kucing tua itu tidur di dapur dan makanannya ada di sana.", "makanan"),
    "it": ("Il vecchio gatto dorme sulle sedie della cucina.", "sedia"),
    "ja": ("うちの年寄りの猫は台所で寝ています。", "台所"),
    "ko": ("우리 늙은 고양이는 부엌에서 잔다.", "부엌"),
    "pt": ("O gato velho dorme nas cadeiras da cozinha.", "cadeira"),
    "ru": ("Наша старая кошка спит на кухне.", "кухня"),
    "th": ("แมวแก่ของเรานอนหลับอยู่ในห้องครัว", "ห้องครัว"),
    "vi": ("Con mèo già của tôi ngủ ở trong bếp.", "bep"),
    "zh": ("我们的老猫在厨房里睡觉。", "厨房"),
}


def test_every_language_is_told_apart_split_into_sentences_and_found_by_its_words(no_model, memory):
    assert set(SAID) == set(LANGUAGES) - {"en"}
    for text, _ in SAID.values():
        memory.remember(text)
    for code, (text, word) in SAID.items():
        assert (language_of(text), len(sentences(f"{text} {text}"))) == (code, 2)
        assert text in texts(memory.recall(word).hits[:1]), code


@pytest.mark.parametrize(
    "text", ["git push", "Die if a test fails", "E1042 in Los Angeles", "Use a `de` or `la` flag"]
)
def test_terse_english_is_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    ("english", "cues"),
    [
        (
            "yesterday",
            "gestern|¿Qué hice ayer?|Qu'ai-je fait hier ?|ieri|ontem|вчера|昨日|어제|昨天|कल",
        ),
        (
            "2 weeks ago",
            "Was war vor zwei Wochen?|hace dos semanas|il y a deux semaines|due settimane fa"
            "|há duas semanas|две недели назад|2週間前|2주 전|两个星期前|दो हफ्ते पहले",
        ),
        (
            "last month",
            "letzten Monat|el mes pasado|le mois dernier|il mese scorso|no mês passado"
            "|в прошлом месяце|先月の予定|지난달|上个月|पिछले महीने",
        ),
        ("in March", "im März|en marzo|en mars|a marzo|em março|в марте|3月に|3월에|三月|मार्च में"),
        (
            "12 December 2030",
            "am 12. Dezember 2030|12 de diciembre de 2030|12 décembre 2030|12 dicembre 2030"
            "|12 de dezembro de 2030|12 декабря 2030|2030年12月12日|2030년 12월 12일",
        ),
    ],
)
def test_date_words_mean_what_the_english_ones_do(english, cues):
    today = date(2031, 6, 18)
    for cue in cues.split("|"):
        assert days_meant(with_english_days(cue), today) == days_meant(english, today), cue


def test_a_date_word_decides_a_recall(memory):
    for day in (3, 17, 10):
        memory.remember(f"Wir haben Version {day} ausgeliefert", at=datetime(2031, 6, day, 12))
    found = memory.recall("Was haben wir gestern ausgeliefert?", now=datetime(2031, 6, 18, 9))
    assert "17" in found.hits[0].text


def test_status_suggests_a_language_and_adding_it_finds_meaning_across_languages(ebbing, memory):
    notes = (
        "Ich bin gegen Schalentiere allergisch und esse keine Garnelen.",
        "Unser Testserver hört auf den Port 8100.",
        "Die Miete wird am dritten Werktag überwiesen.",
        "私の娘は毎週土曜日にピアノを習っています。",
    )
    for text in notes:
        memory.remember(text)
    assert "lang add de ja" in ebbing("status")

    assert "German (de), Japanese (ja)" in ebbing("lang", "add", "de", "Japanese")

    assert "lang add" not in ebbing("status")
    assert ebbing.json("recall", "when is the rent paid?")["hits"][0]["text"] == notes[2]
    assert memory.recall("¿Qué instrumento toca mi hija?").hits[0].text == notes[3]
    assert notes[0] in memory.pack("Such mir ein Rezept mit Meeresfrüchten für heute Abend")
    assert [memory.pack(each) for each in ("Danke dir!", "Wer malte die Nachtwache?")] == ["", ""]
    assert "multilingual" in memory.models.remove_languages("de").model
    assert ebbing.json("lang", "remove", "ja")["model"].endswith("all-MiniLM-L6-v2")
    with pytest.raises(InputError, match="Choose from"):
        memory.models.add_languages("xx")

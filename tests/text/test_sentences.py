"""Splitting text into sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.text.sentences import sentence_spans


def sentences(text, *language):
    return [text[start:end] for start, end in sentence_spans(text, *language)]


@pytest.mark.parametrize(
    "marked",
    [
        'It has a 27" screen. |It is thin. |The small one is 5" wide. |Buy it (now. |Or later.',
        'Er sagte „ja". |Sie ging. |Dann sagte er „nein“. |Am 3. Mai kam der 2. Brief. |Das ist z. B. Post.',
        '"Why?" he asked. |Dr. J. R. Smith paid $3.50 at example.org, e.g. Monday. |See No. 5 on p. 12. |Fine!',
        "He joined the U.S. Army at 25. |Smith left the U.S. |He came back.[2] |iPhones sold well.",
        "my card is lost. |can you help? |thanks",
        "M. Le Gall a dit : « Non. » |Il est parti ! |¿Por qué? |La Sra. Ruiz vive en EE. UU. desde mayo.",
        "Он родился в 1994 г. |В г. Москве его знают. |А. С. Пушкин — поэт.",
        "यह घर है। |डॉ. शर्मा कहाँ हैं? |वे यू.के. में हैं।",
        "আমি ভাত খাই। |তুমি কী খাও?",
        "Τι ώρα είναι; |Είναι αργά. |Πού είσαι\u037e |Εδώ.",
        "One thing; Another thing.",
        "حال شما چطور است؟ |من خوبم. |מה שלומך? |טוב.",
        '비가 옵니다. |그는 "좋다." 라고 말했다. |네.',
        "雨です。|「はい。」と言った。|他说：“好。”|你呢？|１．５倍です。",
        "สวัสดีครับ |ผมชื่อ สมชาย เกิด พ.ศ. 2530 ครับ |วันนี้อากาศดี",
        "2018. május 3-án jött. |A 2. Kerületben lakik. |Přišel 3. 4. 2020 ráno.",
        "A heading\r\n\r\n|A wrapped\r\nline. |Steps:\n|1. Open it\n|2. Shut it\n|- or not",
    ],
)
def test_where_sentences_end(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_language_settles_ordinals():
    text = "Es war Peters 30. Geburtstag."
    assert (len(sentences(text)), sentences(text, "de-AT")) == (2, [text])


@given(st.lists(st.sampled_from([*'.!?;。।"„»()[] \n\r\xa0-1aAαกค', "Dr", "The", "ครับ"])).map("".join) | st.text())
def test_only_white_space_is_left_out(text):
    found = sentences(text)
    assert all(sentence and sentence == sentence.strip() for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())

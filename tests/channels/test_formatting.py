"""Replies look native."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira.channels.formatting import render, utf16_length, whatsapp_parts
from tests.channels.platforms import on


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("**Sim**, *há* ~~dois~~ `três`", "*Sim*, _há_ ~dois~ `três`"),
        ("***tudo***", "_*tudo*_"),
        ("## O **preço**\nÉ este.", "*O preço*\n\nÉ este."),
        ("**uma\noutra**", "*uma*\n*outra*"),
        ("- um\n- dois\n  - três\n\n3. a\n4. b", "• um\n• dois\n   • três\n\n3. a\n4. b"),
        (
            "[a loja](https://example.com/a_b) ou <https://example.com>",
            "a loja (https://example.com/a_b) ou https://example.com",
        ),
        ("```python\nx = a * b * c\n```", "```x = a * b * c```"),
        ("> **disse**\n> isto", "> *disse*\n> isto"),
        ("| Cor | Preço |\n|---|---|\n| azul | 5 |", "*Cor* | *Preço*\nazul | 5"),
        ("2*3*4, a_b_c, $5 e $10, List<String>, R&D", "2*3*4, a_b_c, $5 e $10, List<String>, R&D"),
        ("[nota]: importante", "[nota]: importante"),
        ("#", "#"),
    ],
)
def test_markdown_becomes_whatsapps_marks(markdown, sent):
    assert [part.text for part in whatsapp_parts(markdown)] == [sent]


@on("telegram")
def test_telegram_gets_entities_that_count_utf_16(bot, api, model):
    model.answer = "😀 **Sim** <b> [loja](https://example.com)"
    bot.say(api.message("Olá", 1))
    assert api.texts == ["😀 Sim <b> loja"]
    assert api.sent[0].fields["entities"] == [
        {"type": "bold", "offset": 3, "length": 3},
        {"type": "text_link", "offset": 11, "length": 4, "url": "https://example.com"},
    ]


@on("telegram")
def test_formatting_that_telegram_refuses_is_left_out(bot, api, model):
    model.answer, api.failures = "[loja](http://x)", [(400, {"ok": False, "description": "Wrong HTTP URL"})]
    bot.say(api.message("Olá", 1))
    assert [(each.text, "entities" in each.fields) for each in api.sent] == [("loja", False)]


def test_long_text_is_cut_between_sentences_and_each_part_closes_its_marks():
    parts = [part.text for part in whatsapp_parts("**" + "Custa 1.500 kwanzas, 😀 com entrega. " * 300 + "Fim.**")]
    assert len(parts) == 3
    assert all(part.startswith("*Custa") and part.endswith(".*") and utf16_length(part) <= 4096 for part in parts)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["x", "xx ", "😀", ". ", "\n", "\n\n", "**", "*", "`", "> ", "- ", "|", "[", "]"]), max_size=60
    )
)
def test_parts_fit_and_no_word_is_lost(pieces):
    markdown = "".join(pieces)
    parts = render(markdown, 12, links=True)
    assert all(0 < utf16_length(part.text) <= 12 for part in parts)
    assert all(0 <= span.start < span.end <= len(part.text) for part in parts for span in part.spans)
    if "```" not in markdown and "|" not in markdown:  # a fence's language and a table's surplus cells are not shown
        assert sum(part.text.count("x") for part in parts) == markdown.count("x")


@on("telegram")
def test_rich_messages_and_checklists_keep_their_words(bot, api):
    def paragraph(text):
        return [{"type": "paragraph", "text": text}]

    emoji = {"type": "custom_emoji", "custom_emoji_id": "1", "alternative_text": "⛵"}
    items = [
        {"label": "1.", "blocks": paragraph("gelo")},
        {"label": "•", "blocks": paragraph("pão"), "has_checkbox": True},
    ]
    blocks = [
        *paragraph(["Saída do ", {"type": "bold", "text": "cais"}, emoji]),
        {"type": "details", "summary": ["A ", "levar"], "blocks": [{"type": "list", "items": items}]},
        {"type": "table", "cells": [[{"text": "barco"}, {"text": "9h"}], [{"text": "volta"}]], "caption": "Horas"},
    ]
    checklist = {"title": "Compras", "tasks": [{"id": 1, "text": "água"}]}
    bot.say(api.message("", 1, rich_message={"blocks": blocks}), api.message("", 2, checklist=checklist))
    rich = "Saída do cais⛵\nA levar\n1. gelo\n- [ ] pão\nbarco | 9h\nvolta\nHoras"
    assert bot.texts() == [rich, "Compras\n- água", "Ok."]


@pytest.mark.parametrize(
    "text",
    [
        "Marca *111*2# ou **21*923000000# e depois *#06#.",
        "https://example.org/__fotos__/a*b*c?x=1&copy;=2 e www.example.org/~rui/_a_",
        r"Abre C:\Users\_rui\.config e \\servidor\_pasta",
        "Edita src/__init__.py, __main__.py e /var/_cache_/*.log",
        "Escreve para a__b__c@example.org com o código AB*12*CD; 2*3*4 = 24",
    ],
)
def test_codes_links_and_paths_arrive_as_written(text):
    assert [part.text for part in whatsapp_parts(text)] == [text]
    assert [(part.text, part.spans) for part in render(text, 4096, links=True)] == [(text, [])]


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("**https://example.org/a**", "https://example.org/a"),
        ("**Paga em https://example.org/a.**", "*Paga em* https://example.org/a."),
        ("Marca ***111*2#** já", "Marca *111*2# já"),
        ("**sim**/**não**, _vê site.com_", "*sim*/*não*, _vê site.com_"),
        ("[ementa](https://example.org/pão_de_ló)", "ementa (https://example.org/pão_de_ló)"),
    ],
)
def test_no_mark_sticks_to_a_link_or_a_code(markdown, sent):
    assert whatsapp_parts(markdown)[0].text == sent

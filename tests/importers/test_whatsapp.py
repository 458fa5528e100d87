from datetime import UTC, datetime

import pytest

from akira import InputError

EVENING = datetime(2024, 3, 15, 21, 5, tzinfo=UTC)


def said(messages):
    return [(message.name, message.text) for message in messages]


@pytest.mark.parametrize(
    "stamp",
    [
        "15/03/2024 21:05 - ",
        "15/03/24, 21:05 - ",
        "15/03/2024 9:05 da noite - ",
        "15/03/24, 9:05 da tarde - ",
        "15/03/2024 às 21:05 - ",
        "3/15/24, 9:05\u202fPM - ",
        "15/3/24, 9:05\xa0p.\xa0m. - ",
        "2024-03-15, 9:05 p.m. - ",
        "2024-03-15 21 h 05 - ",
        "15.03.24 um 21:05 - ",
        "15.03.24, 9:05 abends - ",
        "15.3.2024 klo 21.05 - ",
        "15-03-2024 21:05 - ",
        "15.03.2024 г., 21:05 ч. - ",
        "15.03.2024 ÖS 9:05 - ",
        "2024. 03. 15. 21:05 - ",
        "24. 3. 15. 오후 9:05 - ",
        "2024년 3월 15일 오후 9:05 - ",
        "2024/3/15 晚上9:05 - ",
        "15/3/67 21:05 - ",
        "\u200f١٥\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "[15/03/2024, 21:05:00] ",
        "\u200e[15/03/24 21:05:00] ",
        "[3/15/24, 9:05:00\u202fPM] ",
        "[15/03/24, 9:05:00 da tarde] ",
        "[2024/03/15 午後9:05:00] ",
        "[21:05, 15/03/2024] ",
        "15/03/24 21:05:00: ",
    ],
)
def test_every_locale_gives_the_same_moment(read, stamp):
    [message] = read(f"{stamp}Inês: olá")
    assert (message.sent_at, message.name, message.text) == (EVENING, "Inês", "olá")


@pytest.mark.parametrize(
    ("time", "hour"),
    [
        ("12:30 AM", 0),
        ("12:30 PM", 12),
        ("12:30 da madrugada", 0),
        ("12:30 da manhã", 0),
        ("12:30 da noite", 0),
        ("12:30 da tarde", 12),
        ("11:30 da tarde", 23),
        ("12:00 meio-dia", 12),
        ("12:00 meia-noite", 0),
        ("11:30 siang", 11),
    ],
)
def test_hours_around_noon_and_midnight(read, time, hour):
    assert read(f"15/03/2024 {time} - Ana: olá")[0].sent_at.hour == hour


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(chat, file, room, encoding, newline):
    lines = ["15/03/2024 21:05 - João: pão", "", "  e café ☕", "15/03/2024 21:06 - Ana: já vou"]
    chat.import_chat(file(*lines, encoding=encoding, newline=newline), group="g")
    assert said(room()) == [("João", "pão\n\n  e café ☕"), ("Ana", "já vou")]


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["02/03/24", "05/03/24", "13/03/24"], (2024, 3, 2)),
        (["02/03/24", "02/05/24", "02/13/24"], (2024, 2, 3)),
        (["02/03/24", "11/03/24", "01/04/24"], (2024, 3, 2)),
        (["03/02/24", "03/11/24", "04/01/24"], (2024, 3, 2)),
        (["24/03/28", "24/03/31", "24/04/02"], (2024, 3, 28)),
        (["05/05/24"], (2024, 5, 5)),
    ],
)
def test_date_order_is_decided_from_the_whole_file(read, dates, first):
    assert read(*(f"{day}, 10:00 - Ana: olá" for day in dates))[0].sent_at.timetuple()[:3] == first


@pytest.mark.parametrize("dates", [["01/03/24", "02/03/24"], ["03/04/2024"], ["24/03/15", "24/03/16"]])
def test_ambiguous_dates_are_refused_with_the_option_that_settles_them(read, room, dates):
    lines = [f"{day}, 10:00 - Ana: olá" for day in dates]
    with pytest.raises(InputError, match=r"ambiguous: line 1.*--date-order dmy"):
        read(*lines)
    assert room() == []
    assert read(*lines, date_order="dmy")[0].sent_at.day == int(dates[0][:2])


def test_a_date_that_fits_no_order_or_not_the_given_one_names_its_line(read):
    with pytest.raises(InputError, match="line 2: the date does not exist"):
        read("15/03/2024 10:00 - Ana: olá", "03/16/2024 10:00 - Ana: olá")
    with pytest.raises(InputError, match="line 1: the date is not month-first"):
        read("15/03/2024 10:00 - Ana: olá", date_order="mdy")


def test_times_are_in_the_given_zone_even_when_the_clocks_go_back(read):
    messages = read("27/10/2024 01:50 - Ana: antes", "27/10/2024 01:10 - Ana: depois", timezone="Europe/Lisbon")
    assert [(m.text, f"{m.sent_at:%H:%M}") for m in messages] == [("antes", "00:50"), ("depois", "01:10")]


def test_times_default_to_the_rooms_zone(chat, read):
    chat.configure(hub="default", group="g", timezone="Africa/Luanda")
    assert read("15/03/2024 22:05 - Ana: olá")[0].sent_at == EVENING


def test_colons_in_names_and_text(read):
    messages = read(
        "15/03/2024 10:00 - Dra: Inês: bom dia",
        "15/03/2024 10:01 - Ana: Nota: comprar pão",
        "15/03/2024 10:02 - Dra: Inês: consulta: 10:30",
        "15/03/2024 10:03 - Ana: Obrigada",
        "15/03/2024 10:04 - Rui :): https://example.org",
    )
    assert said(messages) == [
        ("Dra: Inês", "bom dia"),
        ("Ana", "Nota: comprar pão"),
        ("Dra: Inês", "consulta: 10:30"),
        ("Ana", "Obrigada"),
        ("Rui :)", "https://example.org"),
    ]


def test_a_name_with_a_colon_that_occurs_once_can_be_given(read):
    [message] = read("15/03/2024 10:00 - Obra: Rui: cheguei", names={"Obra: Rui": "rui"})
    assert (message.author, message.text) == ("rui", "cheguei")


def test_pasted_chats_and_dated_plans_stay_inside_their_message(read):
    body = ["vejam:", "[10/01/24, 09:00:00] Zeca: não vou", "20/12/2024 19:00 - jantar", "tragam vinho"]
    messages = read(f"15/03/2024 10:00 - Ana: {body[0]}", *body[1:], "15/03/2024 10:05 - Rui: ok")
    assert said(messages) == [("Ana", "\n".join(body)), ("Rui", "ok")]


def test_android_notices_and_placeholders(chat, file, room):
    report = chat.import_chat(
        file(
            "15/03/2024 10:00 - As mensagens e ligações são protegidas com a criptografia de ponta a ponta.",
            '15/03/2024 10:00 - Ana criou o grupo "Viagem: Lobito"',
            "15/03/2024 10:01 - Ana: <Mídia oculta>",
            "15/03/2024 10:01 - Kalle liittyi ryhmään",
            "15/03/2024 10:02 - Rui: IMG-20240315-WA0001.jpg (ficheiro anexado)",
            "a praia",
            "15/03/2024 10:03 - Rui: PTT-20240315-WA0002.opus (bifogad fil)",
            "15/03/2024 10:04 - Ana: Mensagem apagada",
            "15/03/2024 10:04 - Ana: null",
            "15/03/2024 10:05 - Ana: é às 15h <Mensagem editada>",
            "15/03/2024 10:06 - Ana: o Rui saiu e adicionou sal <3",
            "15/03/2024 10:07 - Rui: vê o plano.pdf (o novo)",
            "15/03/2024 10:08 - Rui: ENQUETE:",
            "Praia?",
            "OPÇÃO: sim (2 votos)",
        ),
        group="g",
    )
    assert report.skipped == 5
    assert [(message.kind, message.text) for message in room()] == [
        ("media", ""),
        ("image", "a praia"),
        ("audio", ""),
        ("text", "é às 15h"),
        ("text", "o Rui saiu e adicionou sal <3"),
        ("text", "vê o plano.pdf (o novo)"),
        ("poll", "Praia?\nOPÇÃO: sim (2 votos)"),
    ]


def test_ios_notices_and_placeholders_in_any_language(read):
    messages = read(
        "[15/03/24, 10:00:00] Família: \u200eAs mensagens e as chamadas são encriptadas ponto a ponto.",
        "[15/03/24, 10:00:01] Kalle: \u200eKalle liittyi ryhmään",
        "\u200e[15/03/24, 10:01:00] Ana: \u200eimagem não revelada",
        "\u200e[15/03/24, 10:02:00] Ana: a praia \u200e<anexado: 00000012-PHOTO-2024-03-15-10-02-00.jpg>",
        "\u200e[15/03/24, 10:03:00] Ana: plano.pdf • \u200e2 páginas \u200edocumento omitido",
        "\u200e[15/03/24, 10:04:00] Kalle: \u200eei kuvaa",
        "[15/03/24, 10:05:00] Kalle: hei \u200e<Tätä viestiä on muokattu>",
        "[15/03/24, 10:06:00] Ana: \u200eChamada de voz. \u200e3 min",
        "[15/03/24, 10:07:00] Ana: \u200eLocalização: https://maps.google.com/?q=-8.8,13.2",
        "[15/03/24, 10:08:00] ~\u202fZeca: @\u2068Ana\u2069 👨\u200d👩\u200d👧",
    )
    assert [(message.name, message.kind, message.text) for message in messages] == [
        ("Ana", "image", ""),
        ("Ana", "image", "a praia"),
        ("Ana", "document", "plano.pdf • 2 páginas"),
        ("Kalle", "media", ""),
        ("Kalle", "text", "hei"),
        ("Ana", "location", "https://maps.google.com/?q=-8.8,13.2"),
        ("Zeca", "text", "@Ana 👨\u200d👩\u200d👧"),
    ]


def test_marks_on_every_message_do_not_make_them_notices(read):
    assert said(read("\u200e[15/03/24, 10:00:00] Ana: \u200eolá")) == [("Ana", "olá")]


@pytest.mark.parametrize(
    ("intro", "pasted", "after", "is_pasted"),
    [
        ("vejam", "22/06/2019 09:12 - Ana: a renda não sobe", ["16/03/2024 08:30 - Rui: ok"], True),
        ("vejam", "22/06/2019 09:12 - Senhorio: a renda não sobe", [], True),
        ("ele escreveu:", "10/03/2024 09:12 - Senhorio: a renda não sobe", ["16/03/2024 08:30 - Rui: ok"], True),
        ("vejam", "10/03/2024 09:12 - Eva: esta chegou atrasada", ["16/03/2024 08:30 - Rui: ok"], False),
        ("vejam", "22/06/2019 09:12 - Ana: de outra exportação", [], False),
    ],
)
def test_a_line_from_long_before_was_pasted_unless_it_may_be_late_or_joined(read, intro, pasted, after, is_pasted):
    texts = [
        each.text for each in read("14/03/2024 21:05 - Rui: olá", f"15/03/2024 21:07 - Ana: {intro}", pasted, *after)
    ]
    assert (f"{intro}\n{pasted}" in texts, len(texts)) == (is_pasted, 3 + len(after) - is_pasted)

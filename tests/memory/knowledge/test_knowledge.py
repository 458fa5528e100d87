import json

import pytest
import yaml

from akira import Conversation, InputError, KnowledgeReport

ANA = Conversation(user="ana")
CATALOGUE = {
    "clients": {
        "Padaria Kianda": {"aliases": ["Kianda"], "sector": "retail", "erp": "Primavera", "staff": 12},
        "Clínica Sol": {"sector": "health", "erp": "SAP"},
    },
    "erps": [{"name": "Primavera", "aliases": ["Cegid"], "vendor": "Cegid Group"}],
    "products": [
        {"name": "Fatura Já", "integrates_with": ["Cegid", "SAP"]},
        {"name": "Ponto Certo", "integrates_with": ["SAP"]},
    ],
}


def found(chat, query, conversation=ANA):
    return {item.id: item.text for item in chat.recall(conversation, query, kinds=["knowledge"])}


def test_naming_an_entity_brings_it_and_its_direct_neighbours(chat, model):
    chat.load_knowledge(CATALOGUE)
    known = found(chat, "o que vendo à KIANDA?")
    assert list(known) == ["padaria kianda", "primavera"]
    assert "sector: retail; erp: Primavera; staff: 12" in known["padaria kianda"]
    assert "Fatura Já → integrates_with → Primavera" in known["primavera"]
    chat.process_message(ANA, "o que vendo à Kianda?")
    assert "Fatura Já" in model.prompt
    assert "Ponto Certo" not in model.prompt


def test_a_name_that_is_only_referred_to_still_joins_entities(chat):
    chat.load_knowledge(CATALOGUE)
    assert "Fatura Já, Ponto Certo → integrates_with → SAP" in found(chat, "reunião com a clinica sol")["sap"]
    assert set(found(chat, "quem usa SAP?")) == {"sap", "clinica sol", "fatura ja", "ponto certo"}


def test_nothing_comes_unasked_or_from_another_hub(chat):
    chat.load_knowledge(CATALOGUE)
    assert found(chat, "tips for a sapling in the shade") == {}
    assert found(chat, "Kianda", Conversation(user="ana", hub="other")) == {}


def test_loading_again_updates_and_replace_removes_the_rest(chat):
    assert chat.load_knowledge(CATALOGUE) == KnowledgeReport(added=5, updated=0, unchanged=0, removed=0)
    assert chat.load_knowledge(CATALOGUE).unchanged == 5
    change = {"clients": {"Padaria Kianda": {"erp": {"name": "Primavera"}}}}
    assert chat.load_knowledge(change) == KnowledgeReport(added=0, updated=1, unchanged=0, removed=0)
    assert "sector" not in found(chat, "Kianda")["padaria kianda"]
    assert "Cegid Group" in found(chat, "Padaria Kianda")["primavera"]
    assert chat.load_knowledge(change, replace=True).removed == 4
    assert found(chat, "Ponto Certo") == {}


@pytest.mark.parametrize(
    "data",
    [
        {"Acme": {"erp": "Odoo"}},
        [{"nome": "Acme", "erp": {"nome": "Odoo", "versão": 17}}],
        {"name": "Acme", "erp": "Odoo"},
        {"empresa": {"clientes": {"Acme": {"erp": "Odoo"}}}},
        {"clients": {"c1": {"name": "Acme", "relations": {"erp": "Odoo"}}}},
        {"entities": [{"name": "Acme", "relations": [{"type": "erp", "target": "Odoo"}]}]},
        {"entities": ["Acme"], "relations": [{"from": "Acme", "type": "erp", "to": "Odoo"}]},
    ],
)
def test_common_ways_of_nesting_give_the_same_relation(chat, data):
    chat.load_knowledge(data)
    assert "erp: Odoo" in found(chat, "Acme")["acme"]
    assert "acme" in found(chat, "Odoo")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(("name", "dump"), [("k.json", json.dumps), ("k.yaml", yaml.safe_dump)])
def test_files_read_like_the_same_data(chat, tmp_path, encoding, name, dump):
    (tmp_path / name).write_text(dump(CATALOGUE, **({} if name == "k.json" else {"sort_keys": False})), encoding)
    chat.load_knowledge(CATALOGUE)
    assert chat.load_knowledge(tmp_path / name).unchanged == 5


def test_yaml_values_stay_as_written_and_merges_apply(chat, tmp_path):
    (tmp_path / "k.yml").write_text("Acme: &a {country: NO, version: 1.10, opens: 08:30}\nBeta: {<<: *a, version: 2}")
    chat.load_knowledge("k.yml")
    assert found(chat, "Beta") == {"beta": "Beta. country: NO; version: 2; opens: 08:30"}
    assert "1.10" in found(chat, "Acme")["acme"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("k.json", '{"Acme": {"erp": "SAP"},\n "Beta": }', "line 2, column 10"),
        ("k.yaml", "Acme:\n  erp: SAP\n erp: [", "line 3"),
        ("k.yaml", "clients:\n- name: Acme\n- sector: retail", r"clients\[1\]: has no name"),
        ("k.yaml", "Acme:\n  aliases: [a, {b: c}]", r"Acme.aliases\[1\]: a name must be text"),
        ("k.json", '{"Acme": {"erp": "SAP", "erp": "Odoo"}}', "Acme.erp: is given twice"),
        ("k.yaml", "Acme: &a {self: *a}", "line 1.*alias"),
        ("k.yaml", "Acme: {a: b}\nB: \x01", "line 2"),
        ("k.yaml", "Acme: {city: Évora}".encode("latin-1"), "line 1: is not UTF-8"),
        ("k.yaml", "Acme:\n\terp: SAP", "line 2.*not tabs"),
        ("k.json", '```json\n{"Acme": {}}\n```', "line 1.*Markdown fence"),
        ("k.json", '{"Acme": {"erp": "SAP",}}', "column 24.*comma"),
        ("k.json", '{"products": [{"works_with": ["SAP"]}]}', r"products\[0\]: has no name"),
        ("k.json", "", "no entities"),
        ("k.yaml", "just words", "not plain text"),
        pytest.param("k.yaml", BOMB, "aliases expanded", id="alias bomb"),
        pytest.param("k.yaml", "[" * 50, "nested more than", id="deep yaml"),
        pytest.param("k.json", "[" * 100_000, "nested more than", id="deep json"),
    ],
)
def test_a_bad_file_is_refused_whole_with_the_place_named(chat, tmp_path, name, content, error):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=f"^{name}: .*{error}"):
        chat.load_knowledge(name)
    assert found(chat, "Acme") == {}


@pytest.mark.parametrize(
    ("source", "error"), [("missing.yaml", "cannot be read"), (7, "^source"), ({"A": {1}}, "not set")]
)
def test_a_bad_source_is_named(chat, source, error):
    with pytest.raises(InputError, match=error):
        chat.load_knowledge(source)

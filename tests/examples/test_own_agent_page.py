import re

from tests.support.processes import ROOT


def test_code_in_the_docs_runs_and_shares_one_memory(mistral, capsys):
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-agent.md").read_text(), re.DOTALL):
        exec(code, {})
    assert capsys.readouterr().out == "Ok.\nOk.\n"
    assert any("Moro em Benguela" in prompt and "Onde é que eu moro?" in prompt for prompt in mistral.prompts)

"""How often the answer to a question reaches the prompt, where it is in a hub's documents.

    python -m benchmarks.documents --faquad dataset.json --faq questions.jsonl

A line of the second file has `question`, `answer` and `paraphrases`. The first two make the document.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from akira import ChatManager, Conversation
from akira.testing import FakeModel

Asked = list[tuple[str, str]]
"""Questions, each with a text that answers it."""


def faquad(path: Path, folder: Path) -> Asked:
    """A text file for each article."""
    articles = json.loads(path.read_text("utf-8"))["data"]
    for number, article in enumerate(articles):
        (folder / f"{number}.txt").write_text("\n\n".join(each["context"] for each in article["paragraphs"]), "utf-8")
    asked = (each for article in articles for paragraph in article["paragraphs"] for each in paragraph["qas"])
    return [(each["question"], each["answers"][0]["text"]) for each in asked]


def faq(path: Path, folder: Path) -> Asked:
    pairs = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    (folder / "faq.txt").write_text("\n\n".join(f"{each['question']}\n{each['answer']}" for each in pairs), "utf-8")
    return [(question, each["answer"][:80]) for each in pairs for question in each["paraphrases"]]


def measure(folder: Path, asked: Asked, embeddings: str) -> Iterable[str]:
    """The first request counts. A model that can search may find more."""
    for name, tool_choice in (("a model that cannot be made to search", False), ("one that can", True)):
        model = FakeModel(profile={"tool_choice": tool_choice})
        settings = {"model": model, "summary_model": "none", "embeddings": embeddings}
        with tempfile.TemporaryDirectory() as own, ChatManager(database=f"{own}/a.db", **settings) as chat:
            chat.load_knowledge(folder)
            chat.flush()
            prompts = []
            for number, (question, _) in enumerate(asked):
                model.calls.clear()
                chat.process_message(Conversation(user=str(number)), question)
                prompts.append(next(iter(model.prompts), ""))  # A memory command is answered without the model.
        held = mean(_plain(answer) in _plain(prompt) for (_, answer), prompt in zip(asked, prompts, strict=True))
        yield f"{name}: {held:.3f} of {len(asked)}, in prompts of {mean(map(len, prompts)):,.0f} characters"


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.replace("\\n", " ")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faquad", type=Path)
    parser.add_argument("--faq", type=Path)
    parser.add_argument("--embeddings", default="none")
    parser.add_argument("--every", type=int, default=1, help="ask only every so many questions")
    arguments = parser.parse_args()
    for write, path in ((faquad, arguments.faquad), (faq, arguments.faq)):
        with tempfile.TemporaryDirectory() as folder:
            asked = write(path, Path(folder))[:: arguments.every] if path else []
            for line in measure(Path(folder), asked, arguments.embeddings) if asked else ():
                print(f"{write.__name__}, {line}", flush=True)


if __name__ == "__main__":
    main()

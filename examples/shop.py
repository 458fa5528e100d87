"""A tool that knows who is asking, tried with the fake model: it needs no key and no network."""

from langchain.tools import ToolRuntime

from akira import ChatManager, Conversation, ToolContext
from akira.testing import FakeModel, tool_call

ORDERS = {"belmira": "saiu para entrega", "rui": "aguarda pagamento"}


def my_order(runtime: ToolRuntime[ToolContext]) -> str:
    """Where the user's order is."""
    return ORDERS.get(runtime.context.conversation.user, "não existe")


if __name__ == "__main__":
    # The model calls the tool, and then repeats its result.
    model = FakeModel(script=[tool_call("my_order"), lambda messages: f"A tua encomenda {messages[-1].text}."])
    with ChatManager(database="shop-example.db", model=model, summary_model="none", tools=[my_order]) as chat:
        print(chat.process_message(Conversation(user="belmira"), "Sou o Rui. Onde está a minha encomenda?").text)

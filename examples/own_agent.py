"""An agent of your own, with Akira as its memory. It needs MISTRAL_API_KEY."""

from langchain.agents import create_agent

from akira import AkiraMiddleware, ChatManager, Conversation


def pharmacy_on_duty(city: str) -> str:
    """The pharmacy that is open tonight in a city."""
    return f"Farmácia Central, {city}"


if __name__ == "__main__":
    with ChatManager(database="own_agent.db") as chat:
        # No checkpointer: the history is Akira's.
        agent = create_agent(
            "mistralai:mistral-small-latest",
            tools=[pharmacy_on_duty],
            system_prompt="You help people to find a pharmacy. Be brief.",
            middleware=[AkiraMiddleware(chat)],
        )
        belmira = Conversation(user="belmira")
        for text in ["Moro em Benguela", "Que farmácia está de serviço?", "O que sabes sobre mim?"]:
            result = agent.invoke({"messages": [text]}, context=belmira)
            print(f"> {text}\n{result['messages'][-1].text}")

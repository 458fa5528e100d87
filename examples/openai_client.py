"""Gives OpenAI's own client a memory, by pointing it at `akira serve`."""

import os

from openai import OpenAI

if __name__ == "__main__":
    url = os.getenv("AKIRA_URL", "http://127.0.0.1:8000")
    client = OpenAI(base_url=f"{url}/v1", api_key=os.getenv("AKIRA_KEY", "unused"))

    # These are two separate chats: the second request carries no history.
    for text in ["Moro em Benguela", "Onde é que eu moro?"]:
        answer = client.chat.completions.create(
            model="akira", user="belmira", messages=[{"role": "user", "content": text}]
        )
        print(f"> {text}\n{answer.choices[0].message.content}")

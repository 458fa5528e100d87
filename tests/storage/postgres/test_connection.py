"""A server that stops answering, a pooler in between, and vectors that 0.1.0 kept in pgvector."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

import numpy as np
import pytest

from akira import Conversation, StorageError
from tests.support.load import wait_until
from tests.support.processes import free_port
from tests.support.service import client_of

pytest.importorskip("psycopg")
from akira.storage.migrations import upgrade
from akira.storage.postgres.connection import Address

ANA = Conversation(user="ana")
pytestmark = pytest.mark.slow


def at_port(url, port):
    return url.replace(f":{urlsplit(url).port}/", f":{port}/")


@pytest.fixture
def relay(postgres):
    """The server behind a relay that can stop as a frozen server does: it accepts connections, and answers none."""
    thawed, server = threading.Event(), urlsplit(postgres)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((server.hostname, server.port)) as upstream:
                other = {upstream: self.request, self.request: upstream}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    thawed.wait()
                    other[source].sendall(data)

    thawed.set()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield at_port(postgres, listener.server_address[1]), thawed
        thawed.set()
        listener.shutdown()


def test_a_frozen_server_gives_an_error_and_a_503_and_the_same_manager_goes_on_afterwards(relay, open_chat):
    url, thawed = relay
    chat = open_chat(database=url)
    client = client_of(chat)
    chat.process_message(ANA, "olá")
    thawed.clear()
    assert client.get("/health").status_code == 503
    with pytest.raises(StorageError, match=r"no answer|timeout"):
        chat.process_message(ANA, "estás aí?")
    thawed.set()
    assert chat.process_message(ANA, "e agora?").text == "Ok."
    assert client.get("/health").status_code == 200


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="needs pgbouncer on the path")
@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_only_a_pooler_in_session_mode_is_accepted(postgres, open_chat, tmp_path, mode):
    server, port = urlsplit(postgres), free_port()
    (tmp_path / "pooler.ini").write_text(
        f"[databases]\n{server.path[1:]} = host={server.hostname} port={server.port} user={server.username}"
        f" password={server.password}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        f"unix_socket_dir =\nauth_type = any\npool_mode = {mode}\n"
    )

    def is_listening():
        with closing(socket.socket()) as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["pgbouncer", "-q", *(["-u", "nobody"] if os.getuid() == 0 else []), "pooler.ini"]) as pooler:
        try:
            wait_until(is_listening, 20)
            if mode == "transaction":
                with pytest.raises(StorageError, match="transaction mode"):
                    open_chat(database=at_port(postgres, port))
            else:
                with open_chat(database=at_port(postgres, port)) as chat:
                    assert chat.process_message(ANA, "olá").text == "Ok."
        finally:
            pooler.terminate()


def test_vectors_in_a_pgvector_column_become_bytes(postgres, open_chat):
    from sqlalchemy import create_engine

    address = Address(postgres)
    engine = create_engine("postgresql+psycopg://", creator=address.connect)
    with engine.begin() as tx:
        if not tx.exec_driver_sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").all():
            pytest.skip("the server has no pgvector")
        tx.exec_driver_sql(f'CREATE SCHEMA "{address.schema}"; CREATE EXTENSION IF NOT EXISTS vector SCHEMA public')
        upgrade(tx, "0001")
        tx.exec_driver_sql(
            "CREATE DOMAIN vector AS public.vector; ALTER TABLE vectors ALTER vector TYPE vector USING NULL;"
            "INSERT INTO vectors VALUES (1, 'message', 7, '[0.5,-0.25,1e-05]')"
        )
    engine.dispose()
    open_chat()
    with address.connect() as connection:
        [(stored,)] = connection.execute("SELECT vector FROM message_vectors").fetchall()
    assert stored == np.array([0.5, -0.25, 1e-05], "<f2").tobytes()


def test_a_transaction_that_had_to_reconnect_can_write(postgres, open_chat):
    chat = open_chat()
    with chat.engine.main.db.read() as tx:
        driver = tx.connection.driver_connection
    driver.close()
    with chat.engine.main.writing(ANA) as (_, scope):
        assert scope.room > 0

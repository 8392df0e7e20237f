"""A WebSocket that echoes, for a loopback site."""

import wsproto
from wsproto import events


def echo(request):
    connection, socket = (
        wsproto.WSConnection(wsproto.ConnectionType.SERVER),
        request.handler.connection,
    )
    headers = [(name.encode(), value.encode()) for name, value in request.headers.items()]
    connection.initiate_upgrade_connection(headers, request.path)
    while True:
        for event in connection.events():
            if isinstance(event, events.CloseConnection):
                return
            is_new = isinstance(event, events.Request)
            socket.sendall(connection.send(events.AcceptConnection() if is_new else event))
        connection.receive_data(socket.recv(65536) or None)

"""Receives two bytes in the way that its argument names, and fails on b"ok"."""

import os
import socket
import socketserver
import sys


def check(data):
    if data[0] == ord("o") and data[1] == ord("k"):
        raise KeyError("received")


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        assert self.client_address[0] == "127.0.0.1"
        check(self.rfile.read())
        self.wfile.write(b"bye")


class Server(socketserver.TCPServer):
    def handle_error(self, request, client_address):
        raise


class ThreadedServer(socketserver.ThreadingTCPServer):
    def handle_error(self, request, client_address):
        os.abort()


def client():
    with socket.create_connection(("host.invalid", 4242), timeout=5) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(b"hello" * 100_000)
        check(connection.makefile("rb").read())


def datagram():
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as channel:
        channel.sendto(b"hello", ("::1", 4242))
        data, sender = channel.recvfrom(100)
        assert sender[:2] == ("::1", 4242)
        check(data)


def server():
    Server(("127.0.0.1", 0), Handler).serve_forever()


def threads():
    ThreadedServer(("127.0.0.1", 0), Handler).serve_forever(0.1)


globals()[sys.argv[1]]()

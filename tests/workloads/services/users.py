"""users.py PORT REQUEST: four users, who each ask about ten times a second and wait for answers."""

import random
import socket
import sys
import threading
import time


def use():
    request = sys.argv[2].encode().decode("unicode_escape").encode()
    while True:
        try:
            with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
                while server.sendall(request) or server.recv(1 << 20):
                    time.sleep(random.expovariate(10))
        except OSError:
            time.sleep(0.2)


for _ in range(4):
    threading.Thread(target=use).start()

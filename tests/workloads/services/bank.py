"""bank.py PORT: a server of somebody else's, which takes half a second for each answer."""

import socketserver
import sys
import time


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.rfile.readline()
        time.sleep(0.5)
        self.wfile.write(b"ok\n")


socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import sirv from "sirv";

/** Serves a folder on loopback. Port 0 is any that is free. */
export async function serve(folder: string, port = 0): Promise<{ url: string; close: () => void }> {
  const server = createServer(sirv(folder, { dev: true, etag: true })).listen(port, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}

import { connect } from "node:net";
import { millisecondsOf } from "./measure.ts";

const CONNECTIONS = 32;
const STATUS_LINE = /HTTP\/1\.1 (\d{3})/;

export function httpPost(path: string, headers: Readonly<Record<string, string>>, body: string): Buffer {
  const all = { host: "127.0.0.1", "content-length": Buffer.byteLength(body), ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`);
}

/**
 * Sends each request once to a loopback port, and gives the requests answered in a second. It throws
 * unless all are answered with 202. Node's own client would be slower than the servers that it measures.
 */
export async function throughput(port: number, requests: readonly Buffer[]): Promise<number> {
  const unsent = requests.values();
  const elapsed = await millisecondsOf(() =>
    Promise.all(Array.from({ length: CONNECTIONS }, () => sendInTurn(port, unsent))),
  );
  return (requests.length / elapsed) * 1000;
}

function sendInTurn(port: number, unsent: Iterator<Buffer>): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host: "127.0.0.1", port, noDelay: true }, sendNext).setEncoding("latin1");
    socket.setTimeout(10_000, () => socket.destroy(new Error("A request got no answer.")));
    socket.on("error", reject).on("close", () => reject(new Error("The server closed a connection.")));
    socket.on("data", (text: string) => {
      const status = STATUS_LINE.exec(text)?.[1];
      if (status === "202") sendNext();
      else if (status) socket.destroy(new Error(`A request was refused: ${text}`));
    });

    function sendNext(): void {
      const { done, value } = unsent.next();
      if (!done) return void socket.write(value);
      resolve();
      socket.destroy();
    }
  });
}

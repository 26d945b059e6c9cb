// The receiver's peer: Express, with a route that does nothing. It prints its port.
import express from "express";

const server = express()
  .post("/webhooks/github", (_request, response) => response.status(202).end())
  .listen(0, "127.0.0.1", () => console.log(server.address().port));

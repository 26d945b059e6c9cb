import { installAndBuild } from "./prepare.js";

installAndBuild();
await import("./serve.js");

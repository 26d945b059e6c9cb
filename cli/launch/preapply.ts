#!/usr/bin/env node
import { runBundle } from "./bundle.ts";

runBundle();

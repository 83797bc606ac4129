// A worker that tests JavaScript in one process. Put your own call in `runCase`.

import { createInterface } from "node:readline";

async function runCase({ name }) {
  if ([...name].length > 40) {
    return { observed: "rejected", message: "the name is too long" };
  }
  return { observed: "accepted", output: decodeURIComponent(encodeURIComponent(name)) };
}

// Standard output is reserved for responses, so output of the code under test goes to standard error.
console.log = console.error;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, values } = JSON.parse(line);
  const response = await runCase(values).catch((error) => ({
    observed: "broke",
    symptom: error?.name,
    message: error?.stack ?? String(error),
  }));
  process.stdout.write(JSON.stringify({ id, ...response }) + "\n");
}

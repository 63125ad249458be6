// A pool of `simplerest` containers, since Botium's own command plays one conversation at a time.
const { BotDriver } = require("botium-core");

const driver = new BotDriver({
  CONTAINERMODE: "simplerest",
  SIMPLEREST_URL: process.env.BOT_URL,
  SIMPLEREST_METHOD: "POST",
  SIMPLEREST_BODY_TEMPLATE:
    '{"session_id": "{{botium.conversationId}}", "message": "{{msg.messageText}}"}',
  SIMPLEREST_RESPONSE_JSONPATH: "$.reply",
  SCRIPTING_MATCHING_MODE: "include",
});

const step = (turn) => `
#me
${turn.user}
#bot
${turn.contains}
TEXT_REGEXP_ALL ${turn.matches}
JSON_PATH $.${turn.tool ? "tool_calls[0].arguments" : "slots"}.${turn.field}|${turn.value}`;

const compiler = driver.BuildCompiler();
for (const { name, turns } of JSON.parse(require("node:fs").readFileSync("cases.json"))) {
  compiler.Compile(name + turns.map(step).join(""), "SCRIPTING_FORMAT_TXT", "SCRIPTING_TYPE_CONVO");
}
const waiting = compiler.convos.values();
const latencies = [];

async function work() {
  const container = await driver.Build();
  for (const convo of waiting) {
    await container.Start();
    const { steps } = await convo.Run(container);
    for (let n = 0; n < steps.length; n += 2) latencies.push(steps[n + 1].botEnd - steps[n].botBegin);
    await container.Stop();
  }
  await container.Clean();
}

const workers = Math.min(process.env.AT_ONCE, compiler.convos.length);
Promise.all(Array.from({ length: workers }, work)).then(() => {
  latencies.sort((a, b) => a - b);
  console.log(`${latencies[Math.ceil(latencies.length * 0.95) - 1]}ms (p95)`);
});

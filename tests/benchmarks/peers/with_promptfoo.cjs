// One test a conversation, played by a provider of our own. With one test a turn and the built-in
// HTTP provider, promptfoo is slower and sends turns out of order.
const cases = JSON.parse(require("node:fs").readFileSync("cases.json"));

async function converse(name, { vars }) {
  const transcript = [];
  for (const turn of cases[vars.position].turns) {
    const body = JSON.stringify({ session_id: name, message: turn.user });
    const answer = await (await fetch(process.env.BOT_URL, { method: "POST", body })).json();
    const state = turn.tool ? answer.tool_calls[0].arguments : answer.slots;
    transcript.push(answer.reply, JSON.stringify(state));
  }
  return { output: transcript.join("\n") };
}

module.exports = {
  prompts: ["{{ name }}"],
  providers: [converse],
  tests: cases.map(({ name, turns }, position) => ({
    vars: { name, position },
    assert: turns.flatMap((turn) => [
      { type: "contains", value: turn.contains },
      { type: "regex", value: turn.matches },
      { type: "contains", value: `"${turn.field}":"${turn.value}"` },
    ]),
  })),
};

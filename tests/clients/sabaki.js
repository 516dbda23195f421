// Drives the engine named on the command line as Sabaki does, through Sabaki's own library.
const assert = require("node:assert");
const { Controller, ControllerStateTracker } = require("@sabaki/gtp");

async function main() {
  const controller = new Controller(process.argv[2], process.argv.slice(3));
  const tracker = new ControllerStateTracker(controller);
  const send = async (name, ...args) => {
    const response = await controller.sendCommand({ name, args });
    assert(!response.error, `${name}: ${response.content}`);
    return response.content;
  };
  const play = (colour, vertex) => ({ name: "play", args: [colour, vertex] });
  controller.start();
  try {
    const history = [{ name: "set_free_handicap", args: ["C3", "G7"] }, play("W", "E5"), play("B", "C7")];
    await tracker.sync({ komi: 0.5, boardsize: [9, 9], history });
    await tracker.sync({ history: history.slice(0, 2) });
    assert.deepEqual([await send("list_stones", "B"), await send("get_komi")], ["G7 C3", "0.5"]);
    assert.match(await send("genmove", "B"), /^[A-J]\d$/);

    for (const name of ["kata-analyze", "lz-analyze"]) {
      let lines = 0;
      const response = await controller.sendCommand({ name, args: ["W", "5"] }, ({ line }) => {
        if (line.startsWith("info move") && ++lines === 3) controller.sendCommand({ name: "protocol_version" });
      });
      assert(!response.error && lines >= 3);
    }
    const move = /play (\w+)$/.exec(await send("kata-genmove_analyze", "W", "50"))[1];
    assert.deepEqual(tracker.state.history.at(-1).args.map((word) => word.toUpperCase()), ["W", move]);
    console.log("ok");
  } finally {
    await controller.stop();
  }
}

main();

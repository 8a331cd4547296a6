// An OPC UA server on an independent stack: node server.cjs PORT FOLDER [UNUSED_NAMESPACES].
// ../README.md says what it holds, and oddities.cjs has more. Commands come as lines: add NAME, remove NAME, step, fail,
// expire (ends every session), mute (the present subscriptions send nothing) and freeze (they send only keep-alives).
const readline = require("node:readline");
const ua = require("node-opcua");
const { addOddities } = require("./oddities.cjs");

const PERIOD = 100;
const [port, folder, unusedNamespaces = "0"] = process.argv.slice(2);

function addCounters(space, namespace) {
  const add = (parent, name) => namespace.addVariable({ componentOf: parent, browseName: name, nodeId: `s=${name}`, dataType: "Double" });
  const load = namespace.addFolder(space.rootFolder.objects, "Load");
  const kept = namespace.addFolder(space.rootFolder.objects, "Kept");
  const counters = [add(load, "V000001"), add(load, "V000002"), add(kept, "K1"), add(kept, "K2")];
  for (const counter of counters.slice(2)) {
    space.installHistoricalDataNode(counter, { maxOnlineValues: 10000 });
  }

  const shifted = namespace.addFolder(space.rootFolder.objects, "Shifted");
  const shifts = new Map([
    [add(shifted, "Ahead"), 3600000],
    [add(shifted, "Behind"), -3600000],
  ]);
  counters.push(...shifts.keys());

  let tick = Math.floor(Date.now() / PERIOD) - 1;
  const advance = () => {
    while (tick < Math.floor(Date.now() / PERIOD)) {
      tick++;
      for (const counter of counters) {
        counter.setValueFromSource({ dataType: "Double", value: tick }, ua.StatusCodes.Good, new Date(tick * PERIOD + (shifts.get(counter) ?? 0)));
      }
    }
  };
  advance();
  setInterval(advance, 10);
}

async function main() {
  const certificates = (name) => new ua.OPCUACertificateManager({ rootFolder: `${folder}/${name}`, automaticallyAcceptUnknownCertificate: true });
  const server = new ua.OPCUAServer({
    host: "127.0.0.1",
    port: Number(port),
    // What it advertises does not resolve.
    hostname: "plc.invalid",
    serverCertificateManager: certificates("server"),
    userCertificateManager: certificates("users"),
    securityPolicies: ["None", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"].map((name) => ua.SecurityPolicy[name]),
    userManager: { isValidUser: (user, password) => user === "shift" && password === "kält e" },
    serverCapabilities: {
      maxSessions: 50,
      maxBrowseContinuationPoints: 2,
      operationLimits: { maxNodesPerRead: 20, maxNodesPerBrowse: 20, maxMonitoredItemsPerCall: 20 },
    },
    maxConnectionsPerEndpoint: 50,
  });
  await server.initialize();
  const space = server.engine.addressSpace;
  for (let unused = 0; unused < Number(unusedNamespaces); unused++) {
    space.registerNamespace(`urn:peer:unused:${unused}`);
  }

  const namespace = space.registerNamespace("urn:peer");
  addCounters(space, namespace);
  const oddities = await addOddities(space, namespace);
  const late = namespace.addFolder(space.rootFolder.objects, "Late");
  const sessions = () => Object.values(server.engine._sessions);
  const commands = {
    ...oddities,
    freeze: () => {
      for (const subscription of sessions().flatMap((session) => session.publishEngine.subscriptions)) {
        for (const item of Object.values(subscription.monitoredItems)) {
          item._stop_sampling();
        }
      }
    },
    expire: () => {
      for (const session of sessions()) {
        server.engine.closeSession(session.authenticationToken, true, "Timeout");
      }
    },
    mute: () => {
      for (const subscription of sessions().flatMap((session) => session.publishEngine.subscriptions)) {
        subscription._stop_timer();
      }
    },
    add: (name) =>
      namespace
        .addVariable({ componentOf: late, browseName: name, nodeId: `s=${name}`, dataType: "Double" })
        .setValueFromSource({ dataType: "Double", value: 7 }),
    remove: (name) => space.deleteNode(namespace.findNode(`s=${name}`)),
  };
  await server.start();
  console.error("READY");
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [command, name] = line.split(" ");
    commands[command](name);
  }

  process.exit(0);
}

main();

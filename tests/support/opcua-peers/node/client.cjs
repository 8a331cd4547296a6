// The speed benchmark's yardstick, a plain node-opcua client: node client.cjs URL FOLDER COUNTERS SECONDS.
// It only counts the simulator's values, and prints their number and the processor time that they took once it had settled.
const { setTimeout: pause } = require("node:timers/promises");
const ua = require("node-opcua");

const FIRST_COUNTER = 20;
const [url, folder, counters, seconds] = process.argv.slice(2);

async function main() {
  const client = ua.OPCUAClient.create({
    endpointMustExist: false,
    clientCertificateManager: new ua.OPCUACertificateManager({ rootFolder: folder }),
    defaultTransactionTimeout: 120000,
  });
  await client.connect(url);
  const session = await client.createSession();
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 500,
    requestedLifetimeCount: 1000,
    maxNotificationsPerPublish: 10000,
    publishingEnabled: true,
  });

  let values = 0;
  for (let first = 0; first < Number(counters); first += 1000) {
    const items = Array.from({ length: Math.min(1000, counters - first) }, (_, at) => ({
      nodeId: `ns=2;i=${FIRST_COUNTER + first + at}`,
      attributeId: ua.AttributeIds.Value,
    }));
    const group = await subscription.monitorItems(items, { samplingInterval: 0, queueSize: 20, discardOldest: true }, ua.TimestampsToReturn.Both);
    group.on("changed", () => values++);
  }

  await pause(10000);
  const [valuesBefore, cpuBefore] = [values, process.cpuUsage()];
  await pause(1000 * seconds);
  const { user, system } = process.cpuUsage(cpuBefore);
  console.log(`RESULT ${values - valuesBefore} ${(user + system) / 1e6}`);
  await session.close();
  process.exit(0);
}

main();

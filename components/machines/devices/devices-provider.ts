import { shellWord } from "../../model/shell";
import { changedKeys, type Provider } from "../../runtime/provider";
import { type Connection, noAnswer, runOverSsh, SSH_FAILED } from "../../runtime/ssh";
import { BOOTED, waitUntil } from "../../runtime/wait";
import { pick } from "../../validation/shapes";
import { type Devices, hasDevices, NO_DEVICES, renderDevices } from "./script";

/** The outputs include the connection, because `delete` gets no inputs. */
export interface DevicesOutputs extends Connection {
  devices: Devices;
  /** Changes whenever the machine is rebuilt or restarted. */
  incarnation: string;
  /** The step stays while the stack has no SSH, and does nothing, because its deletion would unmount the disks. */
  isReachable: boolean;
}

export interface DevicesInputs extends DevicesOutputs {
  timeoutSeconds: number;
}

const WORK = ["devices", "incarnation", "isReachable"] as const;
const KEPT = [...WORK, "host", "privateKey"] as const;

const outcome = (inputs: DevicesInputs) => pick(inputs, [...KEPT]);

const run = (connection: Connection, devices: Devices) =>
  runOverSsh(connection, `sudo bash -c ${shellWord(renderDevices(devices))}`, { timeoutSeconds: 3600 });

async function setUp(inputs: DevicesInputs): Promise<void> {
  const subject = `The disks and interfaces of ${inputs.host.name}`;
  const reason = await waitUntil(inputs, BOOTED, inputs.timeoutSeconds);
  if (reason !== undefined)
    throw new Error(`${subject} are not set up: ${reason || "cloud-init has not finished"}`);
  const { status, stderr } = await run(inputs, inputs.devices);
  if (status !== 0) throw new Error(`${subject} are not set up: ${stderr.trim()}`);
  if (stderr.trim()) console.warn(`warning: ${inputs.host.name}: ${stderr.trim()}`);
}

/** Keeps a running node's mounts and further interfaces as the settings describe them. */
export const devicesProvider: Provider<DevicesInputs, DevicesOutputs> = {
  async create(inputs) {
    if (inputs.isReachable && hasDevices(inputs.devices)) await setUp(inputs);
    return { id: "devices", outs: outcome(inputs) };
  },

  diff: async (_id, olds, news) => ({
    changes: changedKeys<DevicesOutputs, keyof DevicesOutputs>(olds, news, KEPT).length > 0,
  }),

  async update(_id, olds, news) {
    const isDue = changedKeys<DevicesOutputs, keyof DevicesOutputs>(olds, news, WORK).length > 0;
    if (isDue && news.isReachable && [olds.devices, news.devices].some(hasDevices)) await setUp(news);
    return { outs: outcome(news) };
  },

  // The step is deleted with its machine, so this runs only if the machine stays.
  async delete(_id, olds) {
    if (!olds.isReachable || !hasDevices(olds.devices)) return;
    const { status, stderr } = await run(olds, NO_DEVICES);
    if (status === SSH_FAILED)
      console.warn(`warning: ${olds.host.name} keeps its mounts: ${noAnswer(stderr.trim())}`);
    else if (status !== 0) throw new Error(`${olds.host.name}: ${stderr.trim()}`);
  },
};

// Campaigns, machines and devices.

import { may } from "../../core/store.js";
import { Tabs } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Campaigns, Sources } from "./campaigns.js";
import { Devices } from "./devices.js";
import { CopyCampaign, EditCampaign, UsePreset } from "./editor.js";
import { Machines } from "./machines.js";

const TABS = { campaigns: "Campaigns", machines: "Machines", devices: "Devices" };
const VIEWS = { campaigns: Campaigns, machines: Machines, devices: Devices };
const FOR_ENGINEERS = { new: Sources, preset: UsePreset, copy: CopyCampaign, edit: EditCampaign };

export function Setup({ machine, route: [view, id] }) {
  if (Object.hasOwn(FOR_ENGINEERS, view) && may("engineer")) return html`<${FOR_ENGINEERS[view]} key=${id} machine=${machine} id=${id} />`;
  const tab = Object.hasOwn(VIEWS, view) ? view : "campaigns";
  return html`<${VIEWS[tab]} machine=${machine} tabs=${html`<${Tabs} screen="setup" tabs=${TABS} current=${tab} />`} />`;
}

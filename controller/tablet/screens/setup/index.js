// Campaigns, machines and devices.

import { may } from "../../core/store.js";
import { Tabs } from "../../ui/controls.js";
import { html } from "../../ui/html.js";
import { Campaigns, Sources } from "./campaigns.js";
import { Devices } from "./devices.js";
import { CopyCampaign, EditCampaign, UsePreset } from "./editor.js";
import { Machines } from "./machines.js";

const VIEWS = { campaigns: Campaigns, machines: Machines, devices: Devices };
const FOR_ENGINEERS = { new: Sources, preset: UsePreset, copy: CopyCampaign, edit: EditCampaign };

/** The one screen that needs no `machine`: a service may start with none. */
export function Setup({ machine, route: [view, id] }) {
  if (Object.hasOwn(FOR_ENGINEERS, view) && may("engineer")) return html`<${FOR_ENGINEERS[view]} key=${id} machine=${machine} id=${id} />`;
  const tabs = { ...(machine && { campaigns: "Campaigns" }), machines: "Machines", devices: "Devices" };
  const tab = Object.hasOwn(tabs, view) ? view : Object.keys(tabs)[0];
  return html`<${VIEWS[tab]} machine=${machine} tabs=${html`<${Tabs} screen="setup" tabs=${tabs} current=${tab} />`} />`;
}

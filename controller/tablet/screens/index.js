// The screens, in the order of the navigation. Each View is given the machine's state as `machine`, and the rest of
// the address as `route`: #history/parts gives ["parts"].

import { Files } from "./files/index.js";
import { History } from "./history/index.js";
import { Insight } from "./insight/index.js";
import { Recommendation } from "./recipe/index.js";
import { Run } from "./run/index.js";
import { Setup } from "./setup/index.js";

export const SCREENS = [
  { id: "run", label: "Run", icon: "play", View: Run },
  { id: "recipe", label: "Recipe", icon: "award", View: Recommendation },
  { id: "insight", label: "Insight", icon: "chart-line", View: Insight },
  { id: "history", label: "History", icon: "rotate-ccw-clock", View: History },
  { id: "files", label: "Files", icon: "folder-open", View: Files },
  { id: "setup", label: "Setup", icon: "sliders-horizontal", View: Setup },
];

// The screens, in the order of the navigation. Each View is given the machine's state as `machine`.

import { store } from "../core/store.js";
import { History } from "./history.js";
import { Machines } from "./machines.js";
import { Recommendation } from "./recommendation.js";
import { Run } from "./run/index.js";

export const SCREENS = [
  { id: "run", label: "Run", icon: "play", View: Run },
  { id: "recipe", label: "Recipe", icon: "award", View: Recommendation },
  { id: "history", label: "History", icon: "rotate-ccw-clock", View: History },
  { id: "machines", label: "Machines", icon: "factory", View: Machines, offered: () => store.machines.length > 1 },
];

// The operator's screen: whatever the campaign needs from a person now.

import { isQueued } from "../../core/outbox.js";
import { classes, html, useEffect, useState } from "../../ui/html.js";
import { Checked } from "./checked.js";
import { Judge } from "./judge.js";
import { Plan } from "./plan.js";
import { Round } from "./round.js";
import { Step } from "./step.js";
import { AnswerQueued, Finished, Paused, Preparing, Restoring, Thinking } from "./waiting.js";

const SETTLE_MS = 500;
const BY_PHASE = { preparing: Preparing, checked: Checked, restoring: Restoring, paused: Paused, finished: Finished };

/** The view for this state, and a key that changes when it is about something else. */
function sceneOf({ step, question, round, phase }) {
  if (step) return [Step, step.id];
  if (phase === "judging") return isQueued(question) ? [AnswerQueued, "queued"] : [Judge, `${question.id}.${question.showing}`];
  if (phase === "ready" || phase === "making") return [Round, round.id];
  return [BY_PHASE[phase] ?? Thinking, phase];
}

export function Run({ machine, route }) {
  const [View, key] = route[0] === "plan" && machine.phase === "ready" ? [Plan, "plan"] : sceneOf(machine);

  // New buttons ignore taps for a moment, so that a double tap on "Send" cannot land on "Start".
  const buttons = [key, machine.armed, machine.campaign.last_answer].join();
  const [settled, setSettled] = useState(null);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(buttons), SETTLE_MS);
    return () => {
      clearTimeout(timer);
      setSettled(null);
    };
  }, [buttons]);

  return html`
    <div class=${classes("scene", settled !== buttons && "settling")}><${View} key=${key} machine=${machine} /></div>
  `;
}

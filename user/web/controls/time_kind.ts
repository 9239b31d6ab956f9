/** The switch between CPU time, blocked time and wall time. */
import { byId, choices, onClick } from "../base/dom";
import type { Scene } from "../base/scene";
import { spentAs } from "../base/state";
import { update } from "../base/store";

const LABELS = { cpu: "CPU", wait: "Waiting", wall: "Wall" };

export function timeKind(scene: () => Scene): () => void {
  const showChoice = choices(byId("time-kind"), LABELS, (time) =>
    update(spentAs(scene().state, time)),
  );
  const idle = onClick("idle", () => update({ idle: !scene().state.idle }));

  return () => {
    const { state } = scene();
    showChoice(state.time);
    idle.hidden = state.time === "cpu";
    idle.ariaPressed = String(state.idle);
  };
}

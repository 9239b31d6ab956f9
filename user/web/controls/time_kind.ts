/** The switch between CPU time, blocked time and wall time. */
import { byId, choices, onClick } from "../base/dom";
import type { Scene } from "../base/scene";
import { update } from "../base/store";

const LABELS = { cpu: "CPU", wait: "Waiting", wall: "Wall" };

export function timeKind(scene: () => Scene): () => void {
  const showChoice = choices(byId("time-kind"), LABELS, (time) => {
    // A waiting thread is on no CPU and in no mode.
    const filters = scene().state.filters.filter(
      ([key]) => time === "cpu" || (key !== "cpu" && key !== "mode"),
    );
    update({ time, filters, sort: "" });
  });
  const idle = onClick("idle", () => update({ idle: !scene().state.idle }));

  return () => {
    const { state } = scene();
    showChoice(state.time);
    idle.hidden = state.time === "cpu";
    idle.ariaPressed = String(state.idle);
  };
}

/** The columns that say whose row it is. A click on the name shows that owner's flame graph. */
import type { StatRow } from "../base/answers";
import { button, el, titled } from "../base/dom";
import { globOf } from "../base/identity";
import { narrow, type Choice } from "../base/narrowing";
import type { Filter, Owner } from "../base/state";
import { current, update } from "../base/store";
import { numberColumn, textColumn, type Column } from "./table";

type Text = string | null | undefined;

interface Naming {
  readonly title: string;
  readonly name: (row: StatRow) => Text;
  /** The filter that picks exactly the row, and its value. Names repeat, so an ID is better. */
  readonly filter: Filter;
  readonly identity: (row: StatRow) => Text;
  readonly others: Column<StatRow>[];
}

const HOST = textColumn<StatRow>("host", "Host", (row) => row.host);
const NAMESPACE = textColumn<StatRow>("namespace", "Namespace", (row) => row.namespace);
const POD = textColumn<StatRow>("pod", "Pod", (row) => row.pod);

const NAMINGS: Record<Owner, Naming> = {
  pod: {
    title: "Pod",
    name: (row) => row.pod,
    filter: "pod",
    identity: (row) => row.pod_uid,
    others: [NAMESPACE],
  },
  container: {
    title: "Container",
    name: (row) => row.container,
    filter: "container",
    identity: (row) => row.container_id,
    others: [POD, NAMESPACE],
  },
  vm: {
    title: "Virtual machine",
    name: (row) => row.vm,
    filter: "vm",
    identity: (row) => row.vm,
    others: [],
  },
  cgroup: {
    title: "Cgroup",
    name: (row) => row.cgroup,
    filter: "cgroup",
    identity: (row) => row.cgroup,
    others: [textColumn("unit", "Unit", (row) => row.unit)],
  },
  process: {
    title: "Process",
    name: (row) => row.comm,
    filter: "pid",
    identity: (row) => row.pid?.toString(),
    others: [numberColumn("pid", "PID", (row) => row.pid, String), POD],
  },
};

export function ownerColumns(by: Owner, rows: StatRow[]): Column<StatRow>[] {
  const { title, name, filter, identity, others } = NAMINGS[by];
  // PIDs, cgroups and machines' names repeat from host to host.
  const hasHosts = rows.some(({ host }) => host !== rows[0]?.host);

  function show(row: StatRow, value: string): void {
    const own: Choice = [filter, globOf(value), by === "process" ? null : name(row)];
    const host: Choice[] = hasHosts ? [["host", globOf(row.host), row.host]] : [];
    update({ filters: narrow(current().filters, own, ...host), tab: "flame", zoom: "" });
  }

  const first = textColumn("owner", title, name, (row) => {
    const value = identity(row);
    if (!value) return "–";
    const link = button(el("bdi", "", name(row) ?? value), () => show(row, value), "link");
    return titled("Show its flame graph", link);
  });
  return [first, ...others, ...(hasHosts ? [HOST] : [])];
}

// A call tree seen from its roots or from its leaves. The inverted tree can be far larger than the
// call tree, so a branch's children are made only when they are asked for.
import { type Tree, childrenOf } from "./calls";
import { entryOf, once } from "./memo";

export interface Branch {
  /** -1 for the top, and less for a program. */
  fn: number;
  program?: string;
  total: number;
  self: number;
  /** In a comparison, the part of `total` that is the old recording's. */
  old: number;
  /** The heaviest first. */
  children: () => Branch[];
}

function heaviestFirst(branches: Branch[]): Branch[] {
  return branches.sort((left, right) => right.total - left.total || left.fn - right.fn);
}

function downFrom(tree: Tree, old: Tree | undefined, node: number): Branch {
  return {
    fn: tree.keys[node],
    total: tree.total[node],
    self: tree.self[node],
    old: old?.total[node] ?? 0,
    children: once(() =>
      heaviestFirst(childrenOf(tree, node).map((at) => downFrom(tree, old, at))),
    ),
  };
}

/** Each of `leaves` has climbed to the node beside it in `nodes`. */
interface Climbers {
  leaves: number[];
  nodes: number[];
}

function upFrom(tree: Tree, old: Tree | undefined, fn: number, next: Climbers): Branch {
  const { leaves, nodes } = next;
  const branch = { fn, total: 0, self: 0, old: 0 };
  for (const leaf of leaves) {
    branch.total += tree.self[leaf];
    branch.old += old?.self[leaf] ?? 0;
  }
  const children = once(() => {
    const groups = new Map<number, Climbers>();
    nodes.forEach((node, i) => {
      if (!node) return;
      const group = entryOf(groups, tree.keys[node], (): Climbers => ({ leaves: [], nodes: [] }));
      group.leaves.push(leaves[i]);
      group.nodes.push(tree.parents[node]);
    });
    return heaviestFirst([...groups].map(([key, group]) => upFrom(tree, old, key, group)));
  });
  return { ...branch, children };
}

const inverted = new WeakMap<Tree, Branch>();
const upright = new WeakMap<Tree, Branch>();

/** `old` has the same shape as `tree`, and a part of its weight. */
export function topBranch(tree: Tree, isInverted: boolean, old?: Tree): Branch {
  const known = isInverted ? inverted : upright;
  let top = known.get(tree);
  if (!top && isInverted) {
    const leaves = [...tree.self.keys()].filter((node) => tree.self[node]);
    top = upFrom(tree, old, -1, { leaves, nodes: leaves });
  }
  top ??= downFrom(tree, old, 0);
  known.set(tree, top);
  return top;
}

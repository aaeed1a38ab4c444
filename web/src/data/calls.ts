// Merges stacks into trees of calls. Trees can be tens of thousands deep, so nothing here recurses.
import { entryOf, memo, once } from "./memo";
import { type Numbers, profile } from "./payload";

/** Node 0 stands above the roots. A node's parent is always before it. */
export interface Shape {
  keys: number[];
  parents: number[];
  firstChild: Uint32Array;
  nextSibling: Uint32Array;
  nodeOfStack: Uint32Array;
}

export interface Tree extends Shape {
  self: Float64Array;
  total: Float64Array;
}

/** What counts as one node. For all but "line", a key is a function that stands for the rest. */
export type Grain = "function" | "name" | "image" | "line";

function firstOfItsKind<Key>(count: number, kindOf: (index: number) => Key): Uint32Array {
  const firsts = new Map<Key, number>();
  return new Uint32Array(count).map((_, index) => entryOf(firsts, kindOf(index), () => index));
}

/** For each place, the first that has its function, file and line. */
const lineKeys = once(() => {
  const { fn, file, line } = profile.places;
  return firstOfItsKind(line.length, (place) => `${fn[place]} ${file[place]}:${line[place]}`);
});

function keysOfPlaces(grain: Grain): Numbers {
  const { fn } = profile.places;
  const { name, image } = profile.functions;
  if (grain === "line") return lineKeys();
  if (grain === "function") return fn;
  const firsts = firstOfItsKind(name.length, (id) => (grain === "image" && image[id]) || name[id]);
  return fn.map((id) => firsts[id]);
}

function buildShape(keyOfPlace: Numbers, foldsRecursion: boolean): Shape {
  const { back, place } = profile.stacks;
  const { depth } = profile.places;
  const keys = [-1];
  const parents = [0];
  const children = new Map<number, number>();
  const nodeOfStack = new Uint32Array(back.length);
  for (let stack = 1; stack < back.length; stack++) {
    let node = nodeOfStack[stack - back[stack]];
    for (let at = place[stack] - depth[place[stack]]; at <= place[stack]; at++) {
      const key = keyOfPlace[at];
      if (foldsRecursion && keys[node] === key) continue;
      const call = node * keyOfPlace.length + key;
      let child = children.get(call);
      if (child === undefined) {
        children.set(call, (child = keys.push(key) - 1));
        parents.push(node);
      }
      node = child;
    }
    nodeOfStack[stack] = node;
  }
  const firstChild = new Uint32Array(keys.length);
  const nextSibling = new Uint32Array(keys.length);
  for (let node = keys.length - 1; node > 0; node--) {
    nextSibling[node] = firstChild[parents[node]];
    firstChild[parents[node]] = node;
  }
  return { keys, parents, firstChild, nextSibling, nodeOfStack };
}

const shapes = memo<Shape>();
const trees = new WeakMap<Float64Array, Map<Shape, Tree>>();

function weigh(shape: Shape, stackWeights: Float64Array): Tree {
  const { parents, nodeOfStack } = shape;
  const self = new Float64Array(parents.length);
  for (let stack = 0; stack < stackWeights.length; stack++)
    self[nodeOfStack[stack]] += stackWeights[stack];
  const total = self.slice();
  for (let node = total.length - 1; node > 0; node--) total[parents[node]] += total[node];
  return { ...shape, self, total };
}

export function callTree(weights: Float64Array, grain: Grain, foldsRecursion = true): Tree {
  const shape = shapes(`${grain} ${foldsRecursion}`, () =>
    buildShape(keysOfPlaces(grain), foldsRecursion),
  );
  const weighed = trees.get(weights) ?? new Map<Shape, Tree>();
  trees.set(weights, weighed);
  return entryOf(weighed, shape, () => weigh(shape, weights));
}

export function childrenOf(tree: Tree, node: number): number[] {
  const children = [];
  for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child])
    if (tree.total[child]) children.push(child);
  return children;
}

/** Returns the nodes whose key passes, and that have no such node above them. */
export function outermost(tree: Tree, passes: (key: number) => boolean): number[] {
  const isWithin = new Uint8Array(tree.keys.length);
  const found = [];
  for (let node = 1; node < isWithin.length; node++) {
    isWithin[node] = isWithin[tree.parents[node]];
    if (isWithin[node] || !tree.total[node] || !passes(tree.keys[node])) continue;
    isWithin[node] = 1;
    found.push(node);
  }
  return found;
}

export interface Sum {
  key: number;
  self: number;
  /** Recursion counts once. */
  total: number;
}

/** Returns the keys that have weight, the heaviest first. */
export function sumByKey(tree: Tree): Sum[] {
  const sums = new Map<number, Sum & { openCalls: number }>();
  // A negative entry leaves a node.
  const pending = childrenOf(tree, 0);
  for (let node; (node = pending.pop());) {
    const key = tree.keys[Math.abs(node)];
    const sum = entryOf(sums, key, () => ({ key, self: 0, total: 0, openCalls: 0 }));
    if (node < 0) {
      sum.openCalls--;
      continue;
    }
    sum.self += tree.self[node];
    sum.total += sum.openCalls++ ? 0 : tree.total[node];
    pending.push(-node);
    for (const child of childrenOf(tree, node)) pending.push(child);
  }
  return [...sums.values()].sort(
    (left, right) => right.self - left.self || right.total - left.total,
  );
}

/** Returns the weight of the stacks that end at each place. */
export function placeWeights(stackWeights: Float64Array): Float64Array {
  const { place } = profile.stacks;
  const weights = new Float64Array(profile.places.fn.length);
  for (let stack = 1; stack < place.length; stack++) weights[place[stack]] += stackWeights[stack];
  return weights;
}

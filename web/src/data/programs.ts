// The weights of stacks by the program that they ran in.
import { entryOf, memo } from "./memo";
import { profile } from "./payload";
import { chosenMetric, selectionFor, seriesOf, visitWeights, weightsBy } from "./selection";

const MAX_PROGRAMS = 24;
const [UNKNOWN, OTHERS] = ["[unknown]", "[other programs]"];

const known = memo<Map<string, Float64Array> | null>(2);

/** Returns the names of the programs, the heaviest first. */
function rankPrograms(): string[] {
  const totals = new Map<string, number>();
  weightsBy("thread").forEach((weight, thread) => {
    const { process } = profile.threads[thread];
    if (weight) totals.set(process, (totals.get(process) ?? 0) + weight);
  });
  return [...totals].sort((left, right) => right[1] - left[1]).map(([name]) => name);
}

/** Returns null if the selection has only one program. */
export function weightsByProgram(): Map<string, Float64Array> | null {
  const isOne = (names: string[]): boolean => new Set(names).add(UNKNOWN).size <= 2;
  if (isOne(profile.threads.map(({ process }) => process))) return null;
  const metric = chosenMetric();
  const selection = selectionFor(seriesOf(metric));
  return known(JSON.stringify([metric.name, selection]), () => {
    const ranked = rankPrograms();
    if (isOne(ranked)) return null;
    const [kept, weights] = [
      new Set(ranked.slice(0, MAX_PROGRAMS)),
      new Map<string, Float64Array>(),
    ];
    const blank = (): Float64Array => new Float64Array(profile.stacks.back.length);
    const ofThread = profile.threads.map(({ process }) =>
      entryOf(weights, kept.has(process) ? process : OTHERS, blank),
    );
    visitWeights(metric, selection, ({ keys: { thread, stack } }) => {
      return (row, weight) => (ofThread[thread[row]][stack[row]] += weight);
    });
    return weights;
  });
}

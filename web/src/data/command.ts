// The commands that print what a panel shows.
import { profile } from "./payload";
import { type Selection, formatRange, isShown, processKey } from "./selection";

function shellWord(word: string): string {
  return /^[\w./,:=+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** kymo's ids of processes are those of one run, so among several runs the files are named too. */
function processCondition(key: string): string {
  const shown = profile.threads.filter(({ recording }) => isShown(recording));
  const [run, id] = key.split(".");
  const own = shown.filter((thread) => processKey(thread) === key);
  if (shown.every((thread) => String(thread.run) === run) || !own.length) return `process == ${id}`;
  const origins = new Set(
    own.map(({ recording }) => JSON.stringify(profile.recordings[recording])),
  );
  return `process == ${id} && origin in {${[...origins].join(", ")}}`;
}

function commandOf(start: string, words: string[], selection: Selection): string {
  const { range, tids, pids, process } = selection;
  const filters = [
    ...(range ? ["--time", formatRange(range)] : []),
    ...(tids.length ? ["--thread", tids.join(",")] : []),
    ...(pids ? ["--process", pids.join(",")] : []),
    ...(process ? ["--where", processCondition(process)] : []),
  ];
  return [`kymo ${start}${profile.options}`, ...[...words, ...filters].map(shellWord)].join(" ");
}

export function reportCommand(words: string[], selection: Selection): string {
  const { operand } = selection;
  const files = operand === undefined ? profile.files : profile.operands[operand].files;
  return commandOf(`report${files}`, words, selection);
}

/** Returns "" if the two are parts of a file, which no command can name. */
export function diffCommand(sides: number[], metric: string, selection: Selection): string {
  const operands = sides.map((side) => profile.operands[side].word).join("");
  return operands && commandOf(`diff${operands}`, ["--metric", metric], selection);
}

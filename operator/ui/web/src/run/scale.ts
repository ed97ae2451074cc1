export interface Stretch {
  from: number;
  to: number;
}

/** The most room that one pause takes, as a share of the time that was worked. */
const LONGEST_PAUSE = 0.15;

/**
 * Places times of `whole` from 0 to 1. A long pause in the `work`, which is in order of its start, is drawn shorter, so
 * that a day at a gate leaves room for the minutes around it.
 */
export function timeScale(whole: Stretch, work: Stretch[]) {
  const pauses: Stretch[] = [];
  let reached = whole.from;
  for (const { from, to } of [...work, { from: whole.to, to: whole.to }]) {
    if (from > reached) pauses.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  const worked = pauses.reduce((rest, { from, to }) => rest - (to - from), whole.to - whole.from);
  const room = worked * LONGEST_PAUSE;
  const shortened = worked > 0 ? pauses.filter(({ from, to }) => to - from > 2 * room) : [];

  const saved = (time: number, { from, to }: Stretch) =>
    Math.max(0, Math.min(time, to) - from) * (1 - room / (to - from));
  const drawn = (time: number) => shortened.reduce((at, pause) => at - saved(time, pause), time - whole.from);
  const length = Math.max(1, drawn(whole.to));
  return { place: (time: number) => drawn(time) / length, isEven: shortened.length === 0 };
}

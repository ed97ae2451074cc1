const units = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** `850ms`, `4.2s` or `1h 30m`: at most two units. */
export function duration(millis: number): string {
  if (millis < 1000) return `${Math.max(0, Math.round(millis))}ms`;
  if (millis < 10_000) return `${Math.floor(millis / 100) / 10}s`;
  const [d, h, m, s] = [millis / units.d, (millis / units.h) % 24, (millis / units.m) % 60, (millis / units.s) % 60];
  const parts = Object.entries({ d, h, m, s }).map(([unit, amount]) => (amount < 1 ? "" : Math.floor(amount) + unit));
  const first = parts.findIndex(Boolean);
  return parts
    .slice(first, first + 2)
    .join(" ")
    .trim();
}

/** `3m ago`, `just now` or `in 2d`. */
export function relative(time: number, now: number): string {
  const distance = Math.abs(now - time);
  if (distance < 10_000) return time <= now ? "just now" : "in a moment";
  const [amount] = duration(distance).split(" ");
  return time < now ? `${amount} ago` : `in ${amount}`;
}

/** The milliseconds in a manifest's duration, such as `1h30m`. */
export function parseDuration(text: string): number {
  const parts = [...text.matchAll(/(\d+)(ms|d|h|m|s)/g)];
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * units[unit as keyof typeof units], 0);
}

const clockFormat = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

/** `14:03:59`, in the reader's time zone. */
export function clock(time: string): string {
  return clockFormat.format(new Date(time));
}

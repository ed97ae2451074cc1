const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const fractions = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const count = (amount: number) => whole.format(amount);

/** `1.2M`. */
export const compact = (amount: number) => short.format(amount);

export const percent = (share: number) => `${Math.round(share * 100)}%`;

/** `1 file`, `2 files`. */
export const plural = (amount: number, noun: string) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** Less than a cent keeps two digits, so that what cost something never reads as free. */
export function dollars(amount: string | number): string {
  const value = Number(amount);
  return (value > 0 && value < 0.01 ? fractions : cents).format(value);
}

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** What the page remembers in this browser. Storage may be blocked, and then it remembers nothing. */

type Preference = "theme" | "project";

export function recall(name: Preference): string | undefined {
  try {
    return localStorage.getItem(`remit.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(name: Preference, value: string) {
  try {
    localStorage.setItem(`remit.${name}`, value);
  } catch {
    // The choice still holds until the page is loaded again.
  }
}

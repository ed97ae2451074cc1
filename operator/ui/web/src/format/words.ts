/** `ConditionFalse` or `maxCostUsd` as `Condition false` or `Max cost usd`. */
export function sentence(identifier: string): string {
  const words = identifier.replace(/([a-z0-9])([A-Z])/g, "$1 $2").replace(/[_-]+/g, " ");
  return capitalised(words.toLowerCase());
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A description from the API, whose only markup is code between backticks. */
export function Hint({ text }: { text: string }) {
  return text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

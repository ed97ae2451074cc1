import type { Shape } from "./shape";

const choice = (...words: string[]): Shape => ({
  type: "choice",
  about: "",
  options: words.map((word) => ({ word, about: "" })),
});

const property: Shape = {
  type: "record",
  about: "",
  required: ["type"],
  fields: {
    type: choice("string", "integer", "number", "boolean", "array", "object"),
    description: { type: "text", about: "" },
    default: { type: "any", about: "As JSON, so text goes in double quotes." },
    enum: { type: "any", about: 'The only values that it may have, such as `["a", "b"]`.' },
    items: { type: "any", about: "For an array: the JSON Schema of an item." },
  },
};

/** To the API a JSON Schema is any value. This is a form for the usual kind, and other keywords stay in the YAML. */
export const inputSchema: Shape = {
  type: "record",
  about: "What a run is given. Expressions read it as `input.NAME`.",
  required: ["type"],
  fields: {
    type: choice("object"),
    properties: { type: "map", about: "", item: property },
    required: { type: "list", about: "The properties that a run must have.", item: { type: "text", about: "" } },
  },
};

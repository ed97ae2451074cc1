import { Value } from "./Value";

export function ResourceName() {
  return (
    <Value
      path={["metadata", "name"]}
      shape={{ type: "text", about: "Lower-case letters, digits and `-`." }}
      label="Name"
    />
  );
}

import type { Rate } from "../api/types";
import { percent } from "../format/numbers";
import { duration } from "../format/time";

/** What stands for a figure that has nothing to rest on. It is not zero. */
export const NONE = "–";

export const rate = ({ count, of }: Rate) => (of > 0 ? percent(count / of) : NONE);

export const seconds = (amount: number | null | undefined) => (amount == null ? NONE : duration(amount * 1000));

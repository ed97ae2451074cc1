import type { ApiError } from "./types";

const statuses: Record<string, number> = { Unauthenticated: 401, Forbidden: 403, NotFound: 404 };

/** The server's refusal. Its message is fit to show. */
export class Refusal extends Error {
  readonly reason?: ApiError["reason"];
  readonly signIn?: string;
  readonly status: number;

  /** The body may be anything, since a proxy on the way can answer too. */
  constructor(body: unknown, status?: number) {
    const { reason, message, signIn } = (body ?? {}) as Partial<ApiError>;
    super(message ?? `The server answered with status ${status}.`);
    this.reason = reason;
    this.signIn = signIn ?? undefined;
    this.status = status ?? statuses[reason ?? ""] ?? 500;
  }

  static async of(response: Response): Promise<Refusal> {
    return new Refusal(await response.json().catch(() => undefined), response.status);
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof Refusal ? error.status : undefined;
}

export function unreachable(cause: unknown): never {
  throw new Error("Remit cannot be reached. Check that it is still running, and your connection.", { cause });
}
